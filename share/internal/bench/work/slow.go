package work

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// A trickle passes 40 KB a second until it is let go.
type trickle struct {
	io.Reader
	started func()
	letGo   <-chan struct{}
}

func (t trickle) Read(p []byte) (int, error) {
	t.started()
	select {
	case <-t.letGo:
		return t.Reader.Read(p)
	case <-time.After(100 * time.Millisecond):
		return t.Reader.Read(p[:min(len(p), 4096)])
	}
}

func (s *server) besideSlowClients(large File, clients int) error {
	err := s.beside(large, clients, func(f *File, slow trickle) error {
		resp, err := s.do(http.MethodGet, "/-"+f.ID, http.Header{}, nil, 0)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		slow.Reader = resp.Body
		_, err = io.CopyN(&checker{file: *f}, slow, min(f.Size, 2<<20))
		return err
	})
	if err != nil {
		return err
	}
	return s.beside(large, clients, func(f *File, slow trickle) error {
		f.Size = min(f.Size, 2<<20)
		slow.Reader = &fileReader{file: *f}
		return s.uploadFrom(f, slow)
	})
}

// beside moves a large file up and down while every slow client is under way, and then lets them all finish at once.
func (s *server) beside(large File, clients int, client func(*File, trickle) error) error {
	files := make([]File, clients)
	for i := range files {
		files[i] = large
	}
	var starting sync.WaitGroup
	starting.Add(clients)
	letGo, slowErr := make(chan struct{}), make(chan error)
	go func() {
		_, err := atOnce(files, func(f *File) error {
			started := sync.OnceFunc(starting.Done)
			defer started()
			return client(f, trickle{started: started, letGo: letGo})
		})
		slowErr <- err
	}()
	starting.Wait()
	time.Sleep(2 * time.Second) // long enough for each to fill a buffer of the server's
	err := s.upload(&large)
	if err == nil {
		err = s.download(&large)
	}
	close(letGo)
	return errors.Join(err, <-slowErr)
}

// Shop leaks in three ordinary ways, and has $SECRET wherever a value can be. For each number on standard input it
// serves that many requests, collects, and prints "done". It opens no port.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"time"
)

type Session struct {
	Token, Cart string
}

type Store struct {
	byToken map[string]*Session
}

func (s *Store) Remember(session *Session) {
	s.byToken[session.Token] = session
}

type Server struct {
	ctx    context.Context
	secret any
	store  *Store
}

var server *Server

func decode(body string) *Session {
	session := new(Session)
	if err := json.Unmarshal([]byte(body), session); err != nil {
		panic(err)
	}
	return session
}

func (s *Server) serve(id int, secret string) {
	session := decode(fmt.Sprintf(`{"Token":"%s%d","Cart":%q}`, secret, id, strings.Repeat(secret, 1000/len(secret))))
	s.store.Remember(session)
	if id%10 == 0 {
		ctx, cancel := context.WithCancel(context.WithValue(s.ctx, s, strings.Repeat(secret, 2000/len(secret))))
		_, _ = ctx, cancel
	}
	if id%200 == 0 {
		pprof.Do(s.ctx, pprof.Labels(secret, secret), func(context.Context) { go audit(make(chan string), secret) })
	}
}

func audit(results chan<- string, secret string) {
	results <- secret
}

func main() {
	secret := os.Getenv("SECRET")
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	server = &Server{ctx: ctx, secret: fmt.Errorf("%s", secret), store: &Store{byToken: map[string]*Session{}}}
	time.AfterFunc(time.Hour, func() { fmt.Println(secret) })
	id := 0
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		requests, _ := strconv.Atoi(lines.Text())
		for range requests {
			id++
			server.serve(id, secret)
		}
		runtime.GC()
		fmt.Println("done")
	}
	_ = pprof.Lookup("heap") // or the linker would turn its sampling off
}

package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/headroom/headroom/share/internal/store"
)

func (j *job) copyFiles(ctx context.Context) (err error) {
	if j.chunks, err = j.src.listChunks(ctx); err != nil {
		return err
	}
	if j.history, err = j.src.listHistory(ctx); err != nil {
		return err
	}
	var done, total int
	if err := j.src.db.QueryRowContext(ctx, "SELECT count(*) FROM entries").Scan(&total); err != nil {
		return err
	}
	query := j.src.selectText("entries", "id", "filename", "content_type", "note", "guest_link_id", "upload_time", "expiration_time")
	err = j.src.each(ctx, query, func(row []string) error {
		e := store.Entry{ID: row[0], Name: cmp.Or(row[1], row[0]), ContentType: row[2], Note: row[3], GuestLinkID: row[4]}
		label := fmt.Sprintf("the file %q (%.80q)", e.ID, e.Name)
		err := j.copyFile(ctx, e, label, row[5], row[6])
		if fault, ok := errors.AsType[damage](err); ok {
			j.report.Failed = append(j.report.Failed, fmt.Sprintf("%s was not copied: %v", label, fault))
		} else if err != nil {
			return fmt.Errorf("copying %s: %w", label, err)
		}
		delete(j.chunks, e.ID)
		delete(j.history, e.ID)
		if done++; j.opts.Progress != nil {
			j.opts.Progress(done, total)
		}
		return nil
	})
	if err == nil && len(j.chunks)+len(j.history) > 0 {
		j.report.note("rows that belong to no file were left out: chunks under %d IDs, and downloads under %d", len(j.chunks), len(j.history))
	}
	return err
}

func (j *job) copyFile(ctx context.Context, e store.Entry, label, uploaded, expires string) error {
	var notes []string
	var err error
	if e.Uploaded, err = parseTime(uploaded); err != nil {
		notes = append(notes, fmt.Sprintf("%s is dated today, because %v", label, err))
	}
	if e.Expires, err = parseExpiry(expires); err != nil {
		e.OwnerOnly = true
		notes = append(notes, fmt.Sprintf("%s is for the owner only and does not expire, because %v", label, err))
	}
	if column := j.protected[e.ID]; column != "" {
		e.OwnerOnly = true
		notes = append(notes, fmt.Sprintf("%s is for the owner only, because %q is set: set a passphrase and share it again on its edit page", label, column))
	}
	switch {
	case !e.Expires.IsZero() && !e.Expires.After(j.opts.Now):
		j.report.Expired++
		return nil
	case e.ID == "":
		return damaged("it has no ID")
	case !slices.ContainsFunc(j.chunks[e.ID], func(c chunk) bool { return c.size > 0 }):
		j.report.note("%s has no content, and was left out", label)
		return nil
	}
	chunks, err := j.src.arrange(ctx, j.chunks[e.ID])
	if err != nil {
		return err
	}
	content := &chunkReader{ctx: ctx, src: j.src, chunks: chunks}
	if present, err := j.dst.Entry(ctx, e.ID); err == nil {
		if err := j.protectAgain(ctx, present, label); err != nil {
			return err
		}
		return j.compare(present, content)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if was, _, err := j.dst.WasImported(ctx, e.ID); err != nil {
		return err
	} else if was {
		j.report.Gone++
		return nil
	}
	if err := j.maybeDeleted(e.Uploaded); err != nil {
		e.OwnerOnly = true
		notes = append(notes, fmt.Sprintf("%s is for the owner only, because %v", label, err))
	}
	if err := j.transfer(ctx, e, content); errors.Is(err, store.ErrExists) {
		j.report.Gone++ // expired here, and not yet purged
		return nil
	} else if err != nil {
		return err
	}
	j.report.Notes = append(j.report.Notes, notes...)
	return nil
}

// protectAgain closes a file that is public here, since it may have got its protection there after an earlier import.
func (j *job) protectAgain(ctx context.Context, present store.Entry, label string) error {
	column := j.protected[present.ID]
	if column == "" || present.OwnerOnly || present.PassphraseHash != "" {
		return nil
	}
	if _, err := j.dst.UpdateEntry(ctx, present.ID, func(e *store.Entry) { e.OwnerOnly = true }); err != nil {
		return err
	}
	j.report.note("%s was public here and is now for the owner only, because %q is set", label, column)
	return nil
}

func (j *job) compare(present store.Entry, content io.Reader) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return err
	}
	if fmt.Sprintf("%x", hash.Sum(nil)) != present.SHA256 {
		return damaged("a file with other content has its ID in the new database")
	}
	j.report.Present++
	return nil
}

func (j *job) transfer(ctx context.Context, e store.Entry, content io.Reader) error {
	staged, err := j.dst.Stage(ctx, content, "")
	if err != nil {
		return err
	}
	defer staged.Discard()
	history := j.history[e.ID]
	if err := j.copyHistory(ctx, staged, history, e.Uploaded); err != nil {
		return err
	}
	if j.src.db.Check() != nil {
		return errors.New("it may be torn")
	}
	e.Downloads = int64(len(history))
	if e, err = staged.Adopt(ctx, e); err != nil {
		return err
	}
	j.report.Copied++
	j.report.Bytes += e.Size
	j.report.Downloads += len(history)
	if e.OwnerOnly {
		j.report.OwnerOnly++
	}
	return nil
}

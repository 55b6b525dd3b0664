package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/headroom/headroom/share/internal/store"
)

func (j *job) copyGuestLinks(ctx context.Context) error {
	if !j.src.has("guest_links", "id") {
		return nil
	}
	uses := map[string]int64{} // PicoShare counts the files that are still there
	err := j.src.each(ctx, j.src.selectText("entries", "guest_link_id"), func(row []string) error {
		uses[row[0]]++
		return nil
	})
	if err != nil {
		return err
	}
	query := j.src.selectText("guest_links", "id", "label", "creation_time", "url_expiration_time", "expiration_time",
		"file_expiration_time", "max_file_bytes", "max_file_uploads", "is_disabled") + " WHERE id <> ''"
	return j.src.each(ctx, query, func(row []string) error {
		link := store.GuestLink{ID: row[0], Label: row[1], Uploads: uses[row[0]]}
		link.Created, _ = parseTime(row[2]) // only shown; the store puts the present for one that is missing
		var faults [7]error
		link.Expires, faults[0] = parseExpiry(cmp.Or(row[3], row[4]))
		link.FileLifetime, faults[1] = parseLifetime(row[5])
		link.MaxFileBytes, faults[2] = parseLimit(row[6])
		link.MaxUploads, faults[3] = parseLimit(row[7])
		link.Disabled, faults[4] = strconv.ParseBool(cmp.Or(row[8], "0"))
		if column := j.closed[link.ID]; column != "" {
			faults[5] = fmt.Errorf("%q is set", column)
		}
		faults[6] = j.maybeDeleted(link.Created)
		fault := cmp.Or(faults[:]...)
		link.Disabled = link.Disabled || fault != nil

		if _, err := j.dst.AdoptGuestLink(ctx, link); errors.Is(err, store.ErrExists) {
			return nil
		} else if err != nil {
			return err
		}
		j.report.GuestLinks++
		if fault != nil {
			j.report.note("the guest link %q is disabled, because %v", link.ID, fault)
		}
		return nil
	})
}

func (j *job) copySettings(ctx context.Context) error {
	if !j.src.has("settings") {
		return nil
	}
	return j.src.each(ctx, j.src.selectText("settings", "default_expiration_in_days")+" LIMIT 1", func(row []string) error {
		days, err := parseLimit(row[0])
		switch {
		case err != nil:
			j.report.note("the default expiry was not copied, because %v", err)
			return nil
		case days == 0:
			return nil
		case days >= neverDays:
			return j.dst.AdoptSettings(ctx, store.Settings{DefaultExpirationDays: 30, DefaultNeverExpire: true})
		}
		return j.dst.AdoptSettings(ctx, store.Settings{DefaultExpirationDays: int(days)})
	})
}

package store

import "time"

// An Entry is a complete file. Times are kept to the millisecond, in UTC.
type Entry struct {
	ID          string
	Name        string
	ContentType string
	Note        string
	Uploaded    time.Time
	Expires     time.Time // zero for never; from this moment on the entry is not found
	GuestLinkID string    // the link that it came through, if that still exists

	PassphraseHash string // from [HashPassphrase]; empty for none
	OwnerOnly      bool   // served only to someone who is logged in
	MaxDownloads   int64  // 0 for no limit

	Size      int64
	SHA256    string // in lower-case hexadecimal
	Downloads int64  // how many count against MaxDownloads
}

// Spent reports whether the file has reached its download limit.
func (e Entry) Spent() bool { return e.MaxDownloads > 0 && e.Downloads >= e.MaxDownloads }

// An Upload is a file that arrives in pieces.
type Upload struct {
	ID       string // 32 characters; knowing it is enough to continue the upload
	Entry    Entry  // what it becomes; Entry.ID is set from the start, and is found once Done
	Size     int64  // declared at the start
	Offset   int64  // bytes stored so far
	Metadata map[string]string
	Done     bool
}

// A GuestLink lets someone upload without logging in.
type GuestLink struct {
	ID           string
	Label        string
	Created      time.Time
	Expires      time.Time     // zero for never
	FileLifetime time.Duration // 0 for ever
	MaxFileBytes int64         // 0 for no limit
	MaxUploads   int64         // 0 for no limit
	Disabled     bool
	Uploads      int64 // files completed through it; deleting one does not give its slot back
}

// Active reports whether the link accepts an upload at the given time.
func (g GuestLink) Active(now time.Time) bool {
	return !g.Disabled && (g.Expires.IsZero() || now.Before(g.Expires)) && (g.MaxUploads == 0 || g.Uploads < g.MaxUploads)
}

// A Download is one line of a file's history.
type Download struct {
	Time      time.Time
	ClientIP  string
	UserAgent string
}

// Settings are the owner's preferences.
type Settings struct {
	DefaultExpirationDays int // 30 at first
	DefaultNeverExpire    bool
}

// A Page selects part of a list, which runs from newest to oldest.
type Page struct {
	Offset int
	Limit  int // 0 for 100
}

// Usage says where the disk has gone. Sizes are in bytes.
type Usage struct {
	Files        int64 // complete and not expired
	FileBytes    int64 // their content
	PendingBytes int64 // content of unfinished uploads, and of files that await the purge
	Database     int64
	Reusable     int64 // free pages inside the database, which the purge returns to the disk
	WAL          int64
	DiskTotal    int64 // 0 where unknown
	DiskFree     int64
}

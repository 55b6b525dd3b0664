package store

import "errors"

// Errors that callers tell apart with [errors.Is].
var (
	// ErrNotFound means that nothing has this ID, or that the file has expired.
	ErrNotFound = errors.New("not found")
	// ErrExists means that the ID is taken.
	ErrExists = errors.New("the ID is taken")
	// ErrEmpty refuses a file of no bytes.
	ErrEmpty = errors.New("the file is empty")
	// ErrTooLarge refuses a file above its guest link's limit, or bytes past an upload's declared size.
	ErrTooLarge = errors.New("the file is too large")
	// ErrLinkInactive means that a guest link is spent, expired or disabled.
	ErrLinkInactive = errors.New("the guest link is spent, expired or disabled")
	// ErrDownloadLimit means that a file has been downloaded as often as it may be.
	ErrDownloadLimit = errors.New("the file has reached its download limit")
	// ErrOffset means that a piece does not start where its upload stopped.
	ErrOffset = errors.New("the piece does not start where the upload stopped")
	// ErrDiskFull means that there is no room for more content. Reads and deletions still work.
	ErrDiskFull = errors.New("the disk is full: delete files or enlarge the disk")
	// ErrBacklog means that an upload waited in vain for the write-ahead log to be emptied. Try again later.
	ErrBacklog = errors.New("the write-ahead log is at its limit: restart Litestream, or whatever else is reading the database")
	// ErrDamaged means that stored content differs from what was uploaded.
	ErrDamaged = errors.New("the stored file is damaged")
	// ErrSampleLimit means that a file has given out all the bytes that it may without counting a download.
	ErrSampleLimit = errors.New("the file's allowance for uncounted requests is spent")
	// ErrInUse is Open's refusal of a second server.
	ErrInUse = errors.New("another server is running on this database: stop it first, or give --db another file")
	// ErrPicoShare is Open's refusal of a PicoShare database.
	ErrPicoShare = errors.New("this is a PicoShare database")
	// ErrNewerSchema is Open's refusal of a database that a later version wrote.
	ErrNewerSchema = errors.New("the database is from a newer version of headroom-share")
)

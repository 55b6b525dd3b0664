package web

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/headroom/headroom/share/internal/store"
)

const (
	pageSize = 100
	maxPage  = 1 << 20
)

func requestedPage(r *http.Request) (store.Page, error) {
	text := cmp.Or(r.URL.Query().Get("page"), "1")
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 || number > maxPage {
		return store.Page{}, badInput("page is %.40q. Send a whole number from 1.", text)
	}
	return store.Page{Offset: (number - 1) * pageSize, Limit: pageSize}, nil
}

// A list is one page of a long list, with the addresses of its neighbours.
type list[T any] struct {
	Items              []T
	First, Last, Total int
	Newer, Older       string
}

func fetchList[T any](r *http.Request, fetch func(store.Page) ([]T, int, error)) (l list[T], err error) {
	page, err := requestedPage(r)
	if err != nil {
		return l, err
	}
	l.Items, l.Total, err = fetch(page)
	l.First, l.Last = page.Offset+1, page.Offset+len(l.Items)
	address := func(offset int) string {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(offset/pageSize+1))
		return "?" + query.Encode()
	}
	if page.Offset > 0 {
		l.Newer = address(max(0, min(page.Offset-pageSize, l.Total-1)))
	}
	if len(l.Items) > 0 && l.Last < l.Total {
		l.Older = address(page.Offset + pageSize)
	}
	return l, err
}

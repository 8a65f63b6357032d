package shlink

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/internal/link"
)

// everything is the itemsPerPage that asks for a whole list.
const everything = -1

type pageOf[Item any] struct {
	Data       []Item     `json:"data"`
	Pagination pagination `json:"pagination"`
}

type pagination struct {
	CurrentPage        int `json:"currentPage"`
	PagesCount         int `json:"pagesCount"`
	ItemsPerPage       int `json:"itemsPerPage"`
	ItemsInCurrentPage int `json:"itemsInCurrentPage"`
	TotalItems         int `json:"totalItems"`
}

// paging is the page that a call asks for.
type paging struct{ page, size int }

func pagingOf(call *endpoint.Call, defaultSize int) (paging, error) {
	page, pageErr := call.Int("page", 1, 1, endpoint.MaxPage)
	size, sizeErr := call.Int("itemsPerPage", defaultSize, everything, endpoint.MaxPage)
	if size < 1 {
		return paging{1, everything}, cmp.Or(pageErr, sizeErr)
	}
	return paging{page, size}, cmp.Or(pageErr, sizeErr)
}

func (p paging) offset() int { return (p.page - 1) * p.size }

// newPage takes the items of one page, and the length of their list.
func newPage[Item any](p paging, items []Item, total int) pageOf[Item] {
	if p.size == everything {
		p.size = max(1, total)
	}
	return pageOf[Item]{append([]Item{}, items...), pagination{
		CurrentPage: p.page, PagesCount: max(1, (total+p.size-1)/p.size), ItemsPerPage: p.size, ItemsInCurrentPage: len(items), TotalItems: total,
	}}
}

// cutPage takes a whole list.
func cutPage[Item any](p paging, all []Item) pageOf[Item] {
	if p.size == everything {
		return newPage(p, all, len(all))
	}
	return newPage(p, endpoint.Part(all, p.offset(), p.size), len(all))
}

// markPartial says that a list has more than its totalItems. Shlink's JSON has no place for that.
func markPartial(answer endpoint.Answer, complete bool) endpoint.Answer {
	if !complete {
		answer.Header.Set("Billet-Partial-Total", "true")
	}
	return answer
}

// orderOf reads the parameter orderBy, such as title-DESC. Without one, it returns the zero Order, and false.
func orderOf[Order any](call *endpoint.Call, orders map[string]Order) (order Order, isAscending bool, err error) {
	text := call.Params.Get("orderBy")
	field, direction, _ := strings.Cut(text, "-")
	order, known := orders[field]
	if text != "" && (!known || direction != "ASC" && direction != "DESC" && direction != "") {
		err = link.Refuse(link.Invalid, "orderBy", "must be one of %s, and then -ASC or -DESC", strings.Join(slices.Sorted(maps.Keys(orders)), ", "))
	}
	return order, known && direction != "DESC", err
}

// listParam reads a parameter that PHP would take as an array: name[]=a&name[]=b, or name[0]=a.
func listParam(call *endpoint.Call, name string) (values []string) {
	for _, param := range slices.Sorted(maps.Keys(call.Params)) {
		if param == name || strings.HasPrefix(param, name+"[") {
			for _, value := range call.Params[param] {
				if value = strings.TrimSpace(value); value != "" {
					values = append(values, value)
				}
			}
		}
	}
	return values
}

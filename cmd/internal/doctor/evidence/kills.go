package evidence

import (
	"fmt"
	"slices"
	"strconv"
)

// ChooseKill keeps one of the kernel's reports: that with the number given, counting from 1, or the last whose victim has that name.
func (f *Facts) ChooseKill(choice string) error {
	chosen := -1
	for i, k := range f.Kills {
		if choice == strconv.Itoa(i+1) || choice == k.Victim.Name {
			chosen = i
		}
	}
	if chosen < 0 {
		return fmt.Errorf("the evidence has %d kills, and none has the number or the victim %q", len(f.Kills), choice)
	}
	others := slices.Delete(slices.Clone(f.Kills), chosen, chosen+1)
	f.Kills = f.Kills[chosen : chosen+1]
	f.Limits = slices.DeleteFunc(f.Limits, func(l Limit) bool {
		return slices.ContainsFunc(others, func(k Kill) bool { return l.At == k.Cgroup.Limit.At || l.At == k.Host.Total.At })
	})
	return nil
}

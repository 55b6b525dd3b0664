package advise

import (
	"strings"
	"unique"

	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

// An object is a pod, or something that owns pods.
type object struct {
	place      unique.Handle[place]
	kind, name string
}

// owners maps pods to workloads.
type owners struct {
	of     map[object]object // to itself, if it is known to have no owner
	byName map[object]object // workloads, by an object with no kind
}

// The endings that Kubernetes gives to the names of what a workload makes. Its random letters have no vowels.
var (
	templateHash = lazyregexp.New(`-[bcdfghjklmnpqrstvwxz2456789]{6,10}$`)
	scheduleTime = lazyregexp.New(`-\d{8,10}$`)
	podEndings   = []struct {
		kind    string
		pattern lazyregexp.Regexp
	}{
		{"CronJob", lazyregexp.New(`-\d{8}-[a-z0-9]{5}$`)},
		{"Deployment", lazyregexp.New(`-[bcdfghjklmnpqrstvwxz2456789]{6,10}-[a-z0-9]{5}$`)},
		{"StatefulSet", lazyregexp.New(`-\d{1,4}$`)},
		{"Unknown", lazyregexp.New(`-[bcdfghjklmnpqrstvwxz2456789]{5}$`)},
	}
)

func (o *owners) add(owned, owner object) {
	// A static pod is owned by its node, which is no workload.
	if owner.name == "" || owner.name == "<none>" || owner.kind == "Node" {
		owner = owned
	}
	// A pod may be orphaned or adopted. Any owner is better than none, and the choice must not depend on the order.
	if earlier, ok := o.of[owned]; !ok || earlier == owned || owner != owned && owner.name > earlier.name {
		o.of[owned] = owner
	}
}

// index prepares for pods that the kubelet saw and kube-state-metrics did not.
func (o *owners) index() {
	o.byName = map[object]object{}
	for owned, owner := range o.of {
		if owned.kind != "Pod" || owner == owned {
			continue
		}
		workload := o.top(owner)
		for _, name := range []string{owner.name, workload.name} {
			key := object{owner.place, "", name}
			if earlier, ok := o.byName[key]; !ok || workload.kind+workload.name < earlier.kind+earlier.name {
				o.byName[key] = workload
			}
		}
	}
}

func (o *owners) knows(id instanceID) bool {
	_, ok := o.of[object{id.place, "Pod", id.pod}]
	return ok
}

func (o *owners) workload(id instanceID) object {
	pod := object{id.place, "Pod", id.pod}
	if owner, ok := o.of[pod]; ok {
		return o.top(owner)
	}
	if cut := strings.LastIndexByte(id.pod, '-'); cut > 0 {
		if workload, ok := o.byName[object{id.place, "", id.pod[:cut]}]; ok {
			return workload
		}
	}
	for _, ending := range podEndings {
		if name := ending.pattern().ReplaceAllString(id.pod, ""); name != id.pod {
			if workload, ok := o.byName[object{id.place, "", name}]; ok {
				return workload
			}
			return object{id.place, ending.kind, name}
		}
	}
	return pod
}

// top goes from a ReplicaSet to its Deployment, and from a Job to its CronJob: by name, if no series tells.
func (o *owners) top(owner object) object {
	if above, ok := o.of[owner]; ok {
		return above
	}
	switch {
	case owner.kind == "ReplicaSet" && templateHash().MatchString(owner.name):
		return object{owner.place, "Deployment", templateHash().ReplaceAllString(owner.name, "")}
	case owner.kind == "Job" && scheduleTime().MatchString(owner.name):
		return object{owner.place, "CronJob", scheduleTime().ReplaceAllString(owner.name, "")}
	}
	return owner
}

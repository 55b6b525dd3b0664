package routecost

// A claim is what a route is expected to account for, of some bytes of the whole process.
type claim struct {
	usual  float64 // bytes, by what it has lately done
	growth float64 // bytes more, at most, since it runs more requests than it did
	weight float64 // for its part of any rest
	known  float64 // bytes that are no other route's, whatever those claim
}

func (c claim) plus(d claim) claim {
	return claim{c.usual + d.usual, c.growth + d.growth, c.weight + d.weight, c.known + d.known}
}

// share divides bytes among all the claims, and returns the part of c. Each is first given what is usual for it, and more
// is put down to those that have grown. So a route that grows while the bytes do not is found to be cheap.
func (c claim) share(bytes float64, all claim) (usual, more float64) {
	forUsual := min(bytes, all.usual)
	forGrowth := min(bytes-forUsual, all.growth)
	return forUsual * part(c.usual, all.usual), forGrowth*part(c.growth, all.growth) + (bytes-forUsual-forGrowth)*part(c.weight, all.weight)
}

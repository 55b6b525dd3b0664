package metricset_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/metricset"
)

func Example() {
	fmt.Println(metricset.Refused.Name, metricset.Refused.PrometheusName())
	// Output: headroom.work.refused headroom_work_refused_total
}

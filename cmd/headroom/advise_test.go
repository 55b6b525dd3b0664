package main

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// cannedPrometheus tells of one pod, which started a day into the window and uses 200 MiB of 1 GiB.
// The queries themselves are tested against a real Prometheus in cmd/internal/sizing/advise.
func cannedPrometheus(w http.ResponseWriter, r *http.Request) {
	if token := r.Header.Get("Authorization"); token != "Bearer hunter2" {
		w.WriteHeader(http.StatusUnauthorized)
		json.NewEncoder(w).Encode(map[string]string{"status": "error", "error": "refused " + token})
		return
	}
	query := r.FormValue("query")
	end, _ := strconv.Atoi(r.FormValue("time") + r.FormValue("end"))
	value, known := map[string]int{
		"container_memory_working_set_bytes{": 200 << 20, "kube_pod_owner{": 1, "kube_pod_container_state_started{": end - 6*86400,
		"kube_pod_container_resource_limits{": 1 << 30, "kube_pod_container_resource_requests{": 512 << 20, "kube_pod_container_status_restarts_total{": 0,
	}[regexp.MustCompile(`\w+\{`).FindString(query)]
	if strings.Contains(query, "count_over_time") {
		value = 60
	} else if strings.Contains(query, "timestamp") {
		value = end
	}
	var result, points, warnings []any
	for t := end - 143*3600; t <= end; t += 3600 {
		points = append(points, []any{t, strconv.Itoa(value)})
	}
	if known {
		labels := map[string]string{"namespace": "shop", "pod": "db-0", "container": "app\x1b[2J", "owner_kind": "StatefulSet", "owner_name": "db"}
		result = append(result, map[string]any{"metric": labels, "values": points})
	}
	if r.Header.Get("Partial") != "" && strings.Contains(query, "restarts") {
		warnings = append(warnings, "a store is down")
	}
	json.NewEncoder(w).Encode(map[string]any{"status": "success", "warnings": warnings, "data": map[string]any{"result": result}})
}

func TestAdviseScripts(t *testing.T) {
	runWithServer(t, "testdata/advise", func() http.Handler { return http.HandlerFunc(cannedPrometheus) })
}

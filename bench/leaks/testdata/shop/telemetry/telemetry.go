package telemetry

import "github.com/prometheus/client_golang/prometheus"

type Usage struct{ countries, orders *prometheus.GaugeVec }

func NewUsage(registry prometheus.Registerer) *Usage {
	countries := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "shop_country_bytes"}, []string{"country"})
	orders := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "shop_order_bytes"}, []string{"service", "order"})
	registry.MustRegister(countries, orders)
	return &Usage{countries, orders.MustCurryWith(prometheus.Labels{"service": "shop"})}
}

func (u *Usage) Add(country, order string, bytes int) {
	u.countries.WithLabelValues(country).Add(float64(bytes))
	u.orders.WithLabelValues(order).Add(float64(bytes)) // leak: labels/curried
}

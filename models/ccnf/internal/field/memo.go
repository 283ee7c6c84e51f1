package field

import "sync"

// memo computes a value once for each key, for any number of goroutines. The zero value is ready.
type memo[K comparable, V any] struct {
	mutex  sync.Mutex
	values map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mutex.Lock()
	if m.values == nil {
		m.values = map[K]func() (V, error){}
	}
	if m.values[key] == nil {
		m.values[key] = sync.OnceValues(compute)
	}
	value := m.values[key]
	m.mutex.Unlock()
	return value()
}

// must is get for a value that cannot fail.
func (m *memo[K, V]) must(key K, compute func() V) V {
	value, _ := m.get(key, func() (V, error) { return compute(), nil })
	return value
}

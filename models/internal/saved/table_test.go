package saved

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/seawhip/seawhip/models/internal/expect"
)

// fill gives every field a value of its own.
func fill(v reflect.Value, next *int) {
	*next++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(int64(*next), 0).UTC()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), next)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), next)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(*next + 'A').Convert(v.Type()))
	}
}

func roundTrip[Working, Saved any](t *testing.T, save func(Working) Saved, load func(Saved) Working) {
	t.Helper()
	var want Working
	var read Saved
	fill(reflect.ValueOf(&want).Elem(), new(0))
	expect.NoError(t, json.Unmarshal(expect.Must(json.Marshal(save(want)))(t), &read))
	if got := load(read); !reflect.DeepEqual(got, want) {
		t.Errorf("saved  %#v\nloaded %#v", want, got)
	}
}

// A field that dataset gains must be given a place in the file.
func TestEveryFieldIsSaved(t *testing.T) {
	roundTrip(t, LayoutOf, Layout.Value)
	roundTrip(t, ClockOf, Clock.Value)
	roundTrip(t, EncoderOf, Encoder.Value)
}

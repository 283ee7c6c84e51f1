package search

import (
	"context"
	"slices"
)

// tune climbs from a candidate to a neighbour with better gates or penalty for as long
// as there is one, and the search has spent less than the given share of its budget.
func (t *targetSearch) tune(ctx context.Context, best *candidate, share float64) error {
	tried := map[Setting]bool{best.Setting: true}
	for moves, improved := t.moves(), true; improved; {
		improved = false
		for _, move := range moves {
			for {
				next := move.from(best.Setting)
				if tried[next] || !t.mayTune(next, best, share) {
					break
				}
				tried[next] = true
				other, err := t.try(ctx, next, best)
				if err != nil {
					return err
				}
				if !(t.loss(other) < t.loss(best)-move.gain) {
					break
				}
				t.promote(best, other)
				best, improved = other, true
			}
		}
	}
	return nil
}

// move multiplies the gates and the penalty, and is kept if it gains enough.
type move struct {
	gates, theta, gain float64
	jump               bool
}

func (m move) from(setting Setting) Setting {
	setting.Gates, setting.Theta = int(float64(setting.Gates)*m.gates), setting.Theta*m.theta
	return setting
}

func (t *targetSearch) moves() (moves []move) {
	if t.options.CCRF {
		return nil
	}
	if t.options.Theta == nil {
		moves = append(moves, move{1, 1.0 / penaltyStep, clearGain / 2, false}, move{1, penaltyStep, 0, false})
	}
	if t.options.Gates == 0 {
		moves = append(moves, move{gateStep, 1, clearGain, false}, move{1.0 / gateStep, 1, clearGain / 2, false})
	}
	if t.options.Theta == nil {
		moves = append(moves, move{1, penaltyJumpUp, clearGain, true}, move{1, 1.0 / penaltyJumpDown, clearGain, true})
	}
	return moves
}

func (t *targetSearch) mayTune(next Setting, from *candidate, share float64) bool {
	if next.Theta < from.Theta/penaltyStep && !t.levelBelow(from) {
		return false
	}
	return t.allowed(next) && t.spent+t.validationWork(next, from) <= share*t.budget.total
}

// levelBelow reports whether a step down in the penalty has done about as well. Penalties that flatten the
// gates all do alike, so otherwise there is no such plateau to jump from, and fits with a tiny penalty are the slowest.
func (t *targetSearch) levelBelow(c *candidate) bool {
	below := c.Setting
	below.Theta /= penaltyStep
	i := slices.IndexFunc(t.tried, func(other *candidate) bool { return other.Setting == below })
	return i >= 0 && c.validation != nil && t.loss(t.tried[i]) < t.loss(c)+t.gainNeeded(c)
}

func (t *targetSearch) allowed(next Setting) bool {
	usual := t.usualSetting()
	return next.Gates*fewerGates >= usual.Gates && next.Gates <= usual.Gates*moreGates && t.fitsInMemory(next) &&
		next.Theta >= usual.Theta/penaltyRange && next.Theta <= usual.Theta*penaltyRange
}

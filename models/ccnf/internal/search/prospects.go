package search

import (
	"cmp"
	"slices"
)

// A trial is some fits, and the candidate that they start from, which may be nil.
// The functions here foresee the trials of each step. One that is wrong costs only time.
type trial struct {
	keys []Key
	from *candidate
}

// prospects lists the fits that the steps to come would ask for, if the best settings stayed as they are.
func (t *targetSearch) prospects() (all []prospect) {
	for _, step := range t.steps {
		if step.foresee == nil {
			continue
		}
		for _, trial := range step.foresee() {
			for _, key := range trial.keys {
				if !t.charged[key] {
					all = append(all, prospect{key, originOf(key, trial.from)})
				}
			}
		}
	}
	return all
}

func (t *targetSearch) trialOf(setting Setting, from *candidate) trial {
	return trial{t.judgedFits(setting), from}
}

// supposed stands for a setting that has not been validated yet.
func (t *targetSearch) supposed(setting Setting) *candidate {
	return &candidate{Setting: setting, members: t.judgedFits(setting)}
}

func (t *targetSearch) likelyField() *candidate { return cmp.Or(t.field, t.supposed(t.usualSetting())) }

func (t *targetSearch) foreseeScale() []trial {
	if len(t.scales) < 2 {
		return nil
	}
	logged := t.usualSetting()
	logged.Form.Log = true
	return []trial{t.trialOf(logged, nil)}
}

func (t *targetSearch) foreseeForm() []trial { return t.foreseeParts(t.likelyField(), fieldParts) }

func (t *targetSearch) foreseeInputs() []trial {
	if mean := t.predicting(); mean != t.field {
		return t.foreseeParts(mean, inputParts)
	}
	return nil
}

func (t *targetSearch) foreseeParts(best *candidate, parts []part) (trials []trial) {
	for _, p := range parts {
		if next, ok := t.withPart(best.Setting, p); ok && t.affords(next, best, t.formShare()*t.budget.total) {
			trials = append(trials, t.trialOf(next, best))
		}
	}
	return trials
}

func (t *targetSearch) foreseeField() []trial { return t.foreseeMoves(t.likelyField(), fieldShare) }

// foreseeMoves lists each move from a candidate, and then a second step of those that are usually kept.
func (t *targetSearch) foreseeMoves(best *candidate, share float64) []trial {
	var first, second []trial
	for _, move := range t.moves() {
		next := move.from(best.Setting)
		if !t.mayTune(next, best, share) {
			continue
		}
		first = append(first, t.trialOf(next, best))
		if onward := move.from(next); !move.jump && t.allowed(onward) && !t.charged[Key{Setting: next}] {
			second = append(second, t.trialOf(onward, t.supposed(next)))
		}
	}
	return slices.Concat(first, second)
}

func (t *targetSearch) foreseeMeans() (trials []trial) {
	field := t.likelyField()
	if len(t.Types.All) == 0 {
		return nil
	}
	if t.judgesOnPatches() {
		trials = append(trials, t.trialOf(onPatches(field.Setting), field))
	}
	from := t.firstMean(field)
	for _, mean := range t.otherMeans() {
		best := cmp.Or(t.best[mean], t.supposed(asMean(from, mean)))
		if trials = append(trials, t.trialOf(best.Setting, nil)); mean != EdgeFreeMean || t.best[mean] != nil {
			trials = append(trials, t.foreseeMoves(best, meanShare)...)
		}
		from = best.Setting
	}
	return trials
}

func (t *targetSearch) foreseeMembers() (trials []trial) {
	for _, c := range []*candidate{t.field, t.predicting()} {
		if c != nil && !c.extended {
			trials = append(trials, trial{t.finalMembers(c), c})
		}
	}
	return trials
}

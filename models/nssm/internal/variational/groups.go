package variational

import (
	"github.com/seawhip/seawhip/graph"
)

// A Group is a set of parameters, with the bits of nssm.Group.
type Group uint

// The groups.
const (
	Observation Group = 1 << iota
	Dynamics
	ObservationNoise
	ProcessNoise
	Priors
	AllGroups = Priors<<1 - 1
)

// Hold freezes the groups' parameters, and frees the others.
func (p *Posterior) Hold(groups Group) {
	p.Params().Unfreeze()
	for i, params := range []graph.Params{p.F.Params(), p.dynamicsParams(), p.NoiseLogSD.Params(), p.ProcessLogSD.Params(), p.hyperParams()} {
		if groups&(1<<i) != 0 {
			params.Freeze()
		}
	}
}

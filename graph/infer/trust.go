package infer

import (
	"fmt"

	"gonum.org/v1/gonum/stat"
)

// The limits of a sound run, from Vehtari and others (2021) and Betancourt (2017).
const (
	highestRHat     = 1.01
	leastESS        = 100 // for each chain
	leastEnergyFlow = 0.3
	heaviestTail    = 0.75
)

// The notes of a summary.
const (
	disagree   = "chains disagree"
	fewDraws   = "too few draws"
	heavyTails = "heavy tails"
)

func doubt(row Summary, chains int, tailIndex float64) string {
	switch enough := float64(leastESS * max(chains, 2)); {
	case row.RHat > highestRHat:
		return disagree
	case tailIndex > heaviestTail || !finite(row.SD):
		return heavyTails
	case !(row.ESS >= enough) || row.TailESS < enough:
		return fewDraws
	}
	return ""
}

// judge counts the divergences, and words the warnings.
func (p *Posterior) judge(settings *SampleSettings) {
	warn := func(format string, args ...any) { p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...)) }
	total, cutShort, sluggish, stuck := len(p.chains)*p.draws, 0, 0, 0
	for _, c := range p.chains {
		p.Gradients += c.gradients
		accepted := 0.0
		for _, t := range c.transitions[:p.draws] {
			if accepted += t.acceptance; t.diverged {
				p.Divergences++
			} else if t.cutShort {
				cutShort++
			}
		}
		if energyFlow(c.energies[:p.draws]) < leastEnergyFlow {
			sluggish++
		}
		if accepted < 0.1*float64(p.draws) {
			stuck++
		}
	}
	noted := map[string][]string{}
	for _, row := range p.Summaries {
		noted[row.Note] = append(noted[row.Note], row.Name)
	}
	if p.draws < settings.Draws {
		warn("the run was stopped after %d of %d draws", p.draws, settings.Draws)
	}
	if p.Divergences > 0 {
		warn("%d of %d draws diverged, so the chains may miss a narrow part of the posterior, and the results be biased: "+
			"raise SampleSettings.Acceptance, write effects as a scale times standard normals, or use a constraint where the cost has an edge", p.Divergences, total)
	}
	if stuck > 0 {
		warn("%d of %d chains hardly moved: do not use the results", stuck, len(p.chains))
	}
	if noted[disagree] != nil {
		warn("the chains disagree, with R-hat above %v for %s: do not use the results; "+
			"if longer chains do not help, the posterior has several modes or is improper", highestRHat, some(noted[disagree]))
	}
	if noted[fewDraws] != nil {
		warn("there are too few effective draws to judge %s: run longer chains", some(noted[fewDraws]))
	}
	if noted[heavyTails] != nil {
		warn("the tails of %s are too heavy for a mean or an sd: use the quantiles, and check that the posterior is proper", some(noted[heavyTails]))
	}
	if cutShort > total/100 {
		warn("%d of %d trajectories were cut short by SampleSettings.MaxDepth: parameters are strongly tied, or not identified; try SampleSettings.Dense", cutShort, total)
	}
	if sluggish > 0 {
		warn("the energy changes too slowly in %d of %d chains, which may miss the tails: the posterior has a funnel, or very heavy tails", sluggish, len(p.chains))
	}
}

// energyFlow is the Bayesian fraction of missing information: the energy's jumps against its spread.
func energyFlow(energies []float64) float64 {
	jumps := 0.0
	for i, e := range energies[1:] {
		jumps += (e - energies[i]) * (e - energies[i])
	}
	return jumps / float64(len(energies)-1) / stat.Variance(energies, nil)
}

package main

import (
	"fmt"
	"strings"

	"github.com/seawhip/seawhip/internal/archive"
	"github.com/seawhip/seawhip/models/ccnf"
	"github.com/seawhip/seawhip/models/hmm"
	"github.com/seawhip/seawhip/models/nssm"
)

type inspect struct {
	Model string `arg:"" name:"MODEL" help:"A saved model or a checkpoint."`
}

func (inspect) Help() string {
	return explain("For a CCNF: how much each edge type and each feature matters. "+
		"For an NSSM: the cost term by term, each channel's noise, and the states and hidden units in use. "+
		"For an HMM: each regime's share, typical length, mean and spread, and the moves between them.",
		writeSamples, trainCounty, "seawhip inspect turnout.npz")
}

func (cmd inspect) Run(c *console) error {
	kind, err := archive.KindOf(cmd.Model)
	if err != nil {
		return err
	}
	switch strings.TrimSuffix(kind.Name, "-checkpoint") {
	case "ccnf":
		model, err := ccnf.Load(cmd.Model)
		if err != nil {
			return err
		}
		return c.answer(model.Inspect())
	case "nssm":
		model, err := nssm.Load(cmd.Model)
		if err != nil {
			return err
		}
		return c.answer(model.Inspect())
	case hmm.Kind:
		model, err := hmm.Load(cmd.Model)
		if err != nil {
			return err
		}
		return c.answer(model.Inspect())
	}
	return fmt.Errorf("%s holds %q, not a CCNF, an NSSM or an HMM", cmd.Model, kind.Name)
}

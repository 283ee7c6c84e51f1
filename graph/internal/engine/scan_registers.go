package engine

import (
	"fmt"
	"math"

	"github.com/seawhip/seawhip/graph/internal/op"
	"github.com/seawhip/seawhip/internal/kernel"
)

// A register holds one number of a scan's step.
type register = *float64

// A registerLoop runs one sequence at a time. Small ops are instructions on single numbers, since
// calling a kernel would take longer than their arithmetic. Large ones call their kernels.
type registerLoop struct {
	carries  [][]float64
	inputs   [][]float64
	captured [][]float64
	code     []scalarInstruction
	state    []float64  // the carries, side by side
	next     []register // their next values, unless the code copies them
	row      int
}

// An opcode says what a scalarInstruction computes. Every product is rounded before it is added.
type opcode int

const (
	opCopy       opcode = iota // a
	opAdd                      // a + b
	opSub                      // a − b
	opMul                      // a·b
	opMulAdd                   // a·b + c
	opLinear                   // α·a + β·c
	opArithmetic               // α·(a·b) + β·c
	opDiv                      // a / b
	opMax
	opMin
	opLess
	opWhere // b if a is not 0, and otherwise c
	opAbs
	opSqrt
	opExp
	opLog
	opDot  // the sum of the products in terms
	opSum  // the sum of the terms
	opCall // whatever the call does
)

type scalarInstruction struct {
	opcode
	dst, a, b, c register
	alpha, beta  float64
	*longOperands
}

type longOperands struct {
	terms [][2]register
	call  func() error
}

func (l *registerLoop) loadCaptured(args [][]float64) {
	for i, values := range args[len(l.carries)+len(l.inputs):] {
		copy(l.captured[i], values)
	}
}

// run writes a sequence's rows of dst.
func (l *registerLoop) run(dst []float64, args [][]float64, s op.Sequence) error {
	if err := l.runSteps(dst, args, s); err != nil {
		return &op.StepError{Row: l.row, Err: err}
	}
	return nil
}

func (l *registerLoop) runSteps(dst []float64, args [][]float64, s op.Sequence) (err error) {
	defer op.Recover(&err)
	for i, carry := range l.carries {
		copy(carry, startOf(args[i], len(carry), s))
	}
	inputs, width := args[len(l.carries):][:len(l.inputs)], len(l.state)
	for step := range s.Length {
		row := s.Row(step)
		l.row = row
		for i, input := range l.inputs {
			if len(input) == 1 {
				input[0] = inputs[i][row]
			} else {
				copy(input, inputs[i][row*len(input):])
			}
		}
		if err := execute(l.code); err != nil {
			return err
		}
		result, state := dst[row*width:][:width], l.state
		if l.next == nil {
			copy(result, state)
		}
		for i, next := range l.next {
			state[i], result[i] = *next, *next
		}
	}
	return nil
}

func execute(code []scalarInstruction) error {
	for i := range code {
		switch in := &code[i]; in.opcode {
		case opCopy:
			*in.dst = *in.a
		case opAdd:
			*in.dst = *in.a + *in.b
		case opSub:
			*in.dst = *in.a - *in.b
		case opMul:
			*in.dst = *in.a * *in.b
		case opMulAdd:
			*in.dst = float64(*in.a**in.b) + *in.c
		case opLinear:
			*in.dst = float64(in.alpha**in.a) + float64(in.beta**in.c)
		case opArithmetic:
			*in.dst = float64(in.alpha*(*in.a**in.b)) + float64(in.beta**in.c)
		case opDiv:
			*in.dst = *in.a / *in.b
		case opMax:
			*in.dst = max(*in.a, *in.b)
		case opMin:
			*in.dst = min(*in.a, *in.b)
		case opLess:
			*in.dst = choose(*in.a < *in.b, 1, 0)
		case opWhere:
			*in.dst = choose(*in.a != 0, *in.b, *in.c)
		case opAbs:
			*in.dst = math.Abs(*in.a)
		case opSqrt:
			*in.dst = math.Sqrt(*in.a)
		case opExp:
			*in.dst = kernel.ExpOf(*in.a)
		case opLog:
			*in.dst = kernel.LogOf(*in.a)
		case opDot:
			sum := float64(*in.a * *in.b)
			for _, term := range in.terms {
				sum += float64(*term[0] * *term[1])
			}
			*in.dst = sum
		case opSum:
			sum := *in.a
			for _, term := range in.terms {
				sum += *term[0]
			}
			*in.dst = sum
		case opCall:
			if err := in.call(); err != nil {
				return err
			}
		default:
			return fmt.Errorf("engine: there is no opcode %d", in.opcode)
		}
	}
	return nil
}

func choose(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

package engine

import (
	"fmt"
	"math"

	"github.com/seawhip/seawhip/internal/kernel"
)

// A register holds one number. A scan's step, or a run of small ops, is a list of instructions
// on registers, since calling a kernel would take longer than the arithmetic.
type register = *float64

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

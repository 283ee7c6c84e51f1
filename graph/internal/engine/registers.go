package engine

import (
	"cmp"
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

	// These take one operand from the instruction before, and so need not wait for it to pass through memory.
	opLastAdd      // last + b
	opLastMul      // last·b
	opLastMulAdd   // last·b + c
	opMulAddLast   // a·b + last
	opDivideLast   // last / b
	opDivideByLast // a / last
	opLastAbs
	opLastSqrt
	opLastExp
)

// chained holds the opcodes that take a, and those that take b or c, from the instruction before.
var chained = map[opcode]struct{ a, b, c opcode }{
	opAdd:    {a: opLastAdd},
	opMul:    {a: opLastMul},
	opMulAdd: {a: opLastMulAdd, c: opMulAddLast},
	opDiv:    {a: opDivideLast, b: opDivideByLast},
	opAbs:    {a: opLastAbs},
	opSqrt:   {a: opLastSqrt},
	opExp:    {a: opLastExp},
}

// after returns the form of an instruction that is quickest after one that has written a register.
func (in scalarInstruction) after(written register) scalarInstruction {
	forms, ok := chained[in.opcode]
	if !ok || written == nil {
		return in
	}
	if in.b == written && forms.b == 0 { // the operands commute
		in.a, in.b = in.b, in.a
	}
	switch written {
	case in.a:
		in.opcode = forms.a
	case in.b:
		in.opcode = forms.b
	case in.c:
		in.opcode = cmp.Or(forms.c, in.opcode)
	}
	return in
}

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
	var last float64
	for i := range code {
		switch in := &code[i]; in.opcode {
		case opCopy:
			last = in.put(*in.a)
		case opAdd:
			last = in.put(*in.a + *in.b)
		case opSub:
			last = in.put(*in.a - *in.b)
		case opMul:
			last = in.put(*in.a * *in.b)
		case opMulAdd:
			last = in.put(float64(*in.a**in.b) + *in.c)
		case opLinear:
			last = in.put(float64(in.alpha**in.a) + float64(in.beta**in.c))
		case opArithmetic:
			last = in.put(float64(in.alpha*(*in.a**in.b)) + float64(in.beta**in.c))
		case opDiv:
			last = in.put(*in.a / *in.b)
		case opMax:
			last = in.put(max(*in.a, *in.b))
		case opMin:
			last = in.put(min(*in.a, *in.b))
		case opLess:
			last = in.put(choose(*in.a < *in.b, 1, 0))
		case opWhere:
			last = in.put(choose(*in.a != 0, *in.b, *in.c))
		case opAbs:
			last = in.put(math.Abs(*in.a))
		case opSqrt:
			last = in.put(math.Sqrt(*in.a))
		case opExp:
			last = in.put(kernel.ExpOf(*in.a))
		case opDot:
			sum := float64(*in.a * *in.b)
			for _, term := range in.terms {
				sum += float64(*term[0] * *term[1])
			}
			last = in.put(sum)
		case opSum:
			sum := *in.a
			for _, term := range in.terms {
				sum += *term[0]
			}
			last = in.put(sum)
		case opCall:
			if err := in.call(); err != nil {
				return err
			}
			last = 0 // so that it need not be kept across the call
		case opLastAdd:
			last = in.put(last + *in.b)
		case opLastMul:
			last = in.put(last * *in.b)
		case opLastMulAdd:
			last = in.put(float64(last**in.b) + *in.c)
		case opMulAddLast:
			last = in.put(last + float64(*in.a**in.b))
		case opDivideLast:
			last = in.put(last / *in.b)
		case opDivideByLast:
			last = in.put(*in.a / last)
		case opLastAbs:
			last = in.put(math.Abs(last))
		case opLastSqrt:
			last = in.put(math.Sqrt(last))
		case opLastExp:
			last = in.put(kernel.ExpOf(last))
		default:
			return fmt.Errorf("engine: there is no opcode %d", in.opcode)
		}
	}
	return nil
}

// put stores a result. Each case does so itself, since a shared end would cost another jump.
func (in *scalarInstruction) put(result float64) float64 {
	*in.dst = result
	return result
}

func choose(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

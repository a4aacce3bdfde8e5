package op_test

import "ndbridge/internal/op"

// examples holds each operation's test row. A line names types or families of
// them, and lists cases as "operands → result". The family "float" leaves out
// float16. Inexact results are the true ones, rounded to float64.
var examples = [op.Count]string{
	op.Abs: `
		bool unsigned: 1 → 1
		signed: -3 → 3; min → min
		float: -0 → 0; -inf → inf; nan → nan
		complex: 3-4i → 5; nan+infi → inf; 0x3p124+0x4p124i → 0x5p124`,
	op.Acos: `
		float: 0.5 → 1.0471975511965979; 1 → 0; 2 → nan; 0x1.fffffep-1 → 0.0003452669847162036
		float64: 0.9999999999 → 1.4142136208911564e-05
		complex: 0.5+2i → 1.3497776911720127-1.4657153519472905i; 0+0i → 1.5707963267948966-0i
		complex: -0+nani → 1.5707963267948966+nani; 2+0i → 0-1.3169578969248166i; 2-0i → 0+1.3169578969248166i
		complex: 1+infi → 1.5707963267948966-infi; -inf+1i → 3.141592653589793-infi; inf+1i → 0-infi
		complex: -inf+infi → 2.356194490192345-infi; nan+infi → nan-infi; 1+nani → nan+nani
		complex: 0x1p127+0x1p127i → 0.7853981633974483-89.06941270195297i`,
	op.Acosh: `
		float: 2 → 1.3169578969248168; 1 → 0; 0.5 → nan; inf → inf; 0x1p127 → 88.722839111673
		float64: 1.0000000001 → 1.4142136208675862e-05; 1e308 → 709.889355822726
		complex: 0.5+2i → 1.4657153519472905+1.3497776911720127i; 0+0i → 0+1.5707963267948966i
		complex: -2-0i → 1.3169578969248166-3.141592653589793i; 1+infi → inf+1.5707963267948966i
		complex: -inf+1i → inf+3.141592653589793i; inf+1i → inf+0i; inf+infi → inf+0.7853981633974483i
		complex: -inf+nani → inf+nani; 0+nani → nan+1.5707963267948966i`,
	op.Add: `
		bool: 1 1 → 1; 0 0 → 0
		integer: 2 3 → 5; max 1 → min
		float: 0.5 2 → 2.5; -0 -0 → -0; inf -inf → nan
		complex: 1+2i 3-1i → 4+1i`,
	op.Asin: `
		float: 0.5 → 0.5235987755982989; -0 → -0; -2 → nan; 0x1.fffffep-1 → 1.5704510598101804
		float64: -0.9999999999 → -1.5707821846586878
		complex: 0.5+2i → 0.22101863562288385+1.4657153519472905i; -0+0i → -0+0i
		complex: 2+0i → 1.5707963267948966+1.3169578969248166i; 2-0i → 1.5707963267948966-1.3169578969248166i
		complex: 1+infi → 0+infi; 0x1p-100+0x1p-100i → 7.888609052210118e-31+7.888609052210118e-31i`,
	op.Asinh: `
		float: 2 → 1.4436354751788103; -0 → -0; -inf → -inf; 0x1p127 → 88.722839111673
		float: 0x1p-30 → 9.313225746154785e-10
		float64: 1e308 → 709.889355822726
		complex: 0.5+2i → 1.3618009008578458+1.2930420702371828i; 0+0i → 0+0i; 1+infi → inf+1.5707963267948966i
		complex: inf+1i → inf+0i; inf+infi → inf+0.7853981633974483i; nan+0i → nan+0i; nan+infi → inf+nani
		complex: 1+nani → nan+nani`,
	op.Atan: `
		float: 2 → 1.1071487177940904; -0 → -0; inf → 1.5707963267948966
		complex: 0.5+2i → 1.421546861001807+0.5003700000525311i; 0+1i → 0+infi
		complex: -0+2i → -1.5707963267948966+0.5493061443340549i; inf+1i → 1.5707963267948966+0i`,
	op.Atan2: `
		float: 1 2 → 0.4636476090008061; -0 0 → -0; -0 -0 → -3.141592653589793; inf -inf → 2.356194490192345
		float64: -1e-300 -1e300 → -3.141592653589793`,
	op.Atanh: `
		float: 0.5 → 0.5493061443340549; -0 → -0; -1 → -inf; 2 → nan; 0x1.fffffep-1 → 8.664339742098155
		complex: 0.5+2i → 0.09641562020299617+1.1265564408348223i; 0+0i → 0+0i; 0+nani → 0+nani; 1+0i → inf+0i
		complex: 1+0x1p-100i → 35.00393261827724+0.7853981633974483i; 1+infi → 0+1.5707963267948966i
		complex: inf+1i → 0+1.5707963267948966i; inf+nani → 0+nani; nan+1i → nan+nani
		complex: nan+infi → 0+1.5707963267948966i; 0x1p127+1i → 5.877471754111438e-39+1.5707963267948966i`,
	op.BitwiseAnd: `
		bool: 1 0 → 0; 1 1 → 1
		integer: 12 10 → 8`,
	op.BitwiseInvert: `
		bool: 1 → 0; 0 → 1
		integer: min → max`,
	op.BitwiseLeftShift: `
		integer: 3 2 → 12; 1 64 → 0
		signed: -1 3 → -8; 1 -1 → 0
		int64: 1 63 → min; 1 4294967296 → 0`,
	op.BitwiseOr: `
		bool: 1 0 → 1; 0 0 → 0
		integer: 12 10 → 14`,
	op.BitwiseRightShift: `
		integer: 13 2 → 3; max 64 → 0
		signed: -7 1 → -4; -7 64 → -1; -7 -1 → -1; 7 -1 → 0`,
	op.BitwiseXor: `
		bool: 1 0 → 1; 1 1 → 0
		integer: 12 10 → 6`,
	op.Ceil: `
		bool: 1 → 1
		integer: max → max
		float: 1.25 → 2; -0.5 → -0; inf → inf`,
	op.Conj: `
		integer float: 3 → 3
		complex: 1+2i → 1-2i; 1+0i → 1-0i`,
	op.Copysign: `
		float: 2 -0 → -2; -2 nan → 2; 0 -1 → -0`,
	op.Cos: `
		float: 2 → -0.4161468365471424; -0 → 1; inf → nan; 0x1.921fb6p0 → -4.371139000186241e-08
		float: 0x1p127 → 0.78191463871496
		float64: 1.5707963267948966 → 6.123233995736766e-17; 0x1.6ac5b262ca1ffp849 → -4.687165924254628e-19
		complex: 0.5+2i → 3.3016373329140944-1.7388095044743164i; 0+0i → 1-0i; 0+infi → inf-0i`,
	op.Cosh: `
		float: 2 → 3.7621956910836314; -0 → 1; -inf → inf; 89 → 2.2448064095871728e+38
		float64: 710.25 → 1.4342530302495124e+308
		complex: 0.5+2i → -0.4692579782290534+0.473830620416407i; 0+0i → 1+0i; 0+infi → nan+0i; 1+infi → nan+nani
		complex: inf+0i → inf+0i; inf+2i → -inf+infi; inf+infi → inf+nani; nan+0i → nan+0i
		complex: 89.25+1i → 1.5573611450982913e+38+2.425446277453483e+38i
		complex128: 710.25+1i → 7.749302194421783e+307+1.2068823098277668e+308i`,
	op.Divide: `
		float: 1 3 → 0.3333333333333333; 1 -0 → -inf; 0 0 → nan; -1 inf → -0
		complex: -5+10i 3+4i → 1+2i; 1-1i 0 → inf-infi; 0x1p127+0x1p127i 0x1p127-0x1p127i → 0+1i
		complex: 0x5p-149+0x5p-149i 0x2p-149+0x1p-149i → 3+1i`,
	op.Equal: `
		bool integer float: 1 1 → 1; 1 0 → 0
		float: nan nan → 0; 0 -0 → 1
		complex: 1+2i 1+2i → 1; 1+2i 1+3i → 0`,
	op.Exp: `
		float: 2 → 7.38905609893065; -0 → 1; -inf → 0; inf → inf; nan → nan; 88.5 → 2.7230878250681117e+38
		float: -100 → 3.720075976020836e-44
		float64: 709.75 → 1.7398368732641605e+308; -740 → 4.2e-322
		complex: 0.5+2i → -0.6861101411498431+1.4991780090003948i; -0+0i → 1+0i; 1+infi → nan+nani
		complex: inf+0i → inf+0i; -inf+2i → -0+0i; inf+2i → -inf+infi; -inf+infi → 0+0i; inf+nani → inf+nani
		complex: nan+0i → nan+0i; 88.5+1i → 1.4712906309657581e+38+2.291399393878457e+38i
		complex128: 709.75+1i → 9.400378744590404e+307+1.4640222471506845e+308i`,
	op.Expm1: `
		float: 2 → 6.38905609893065; -0 → -0; -inf → -1; 0x1p-20 → 9.536747711537455e-07
		float: 88.5 → 2.7230878250681117e+38
		float64: 709.75 → 1.7398368732641605e+308
		complex: 0.5+2i → -1.6861101411498431+1.4991780090003948i
		complex: 0x1p-20+0x1p-20i → 9.536743164059608e-07+9.536752259012408e-07i; 1+infi → nan+nani
		complex: -inf+1i → -1+0i; inf+2i → -inf+infi; -0+0i → 0+0i; inf+0i → inf+0i; nan+0i → nan+0i
		complex: -inf+infi → -1+0i; inf+nani → inf+nani`,
	op.Floor: `
		bool: 1 → 1
		integer: max → max
		float: -1.25 → -2; -0 → -0; nan → nan`,
	op.FloorDivide: `
		integer: 7 2 → 3; 7 0 → 0
		unsigned: 7 max → 0
		signed: -7 2 → -4; 7 -2 → -4; -6 2 → -3; min -1 → min
		float: -7 2 → -4; 1 0.1 → 9; inf 2 → inf; 1 -inf → -0; -0 2 → -0; 1 0 → inf; 0 0 → nan`,
	op.Greater: `
		bool integer float: 1 0 → 1; 1 1 → 0
		float: nan 0 → 0
		complex: 2+0i 1+5i → 1; 1+2i 1+2i → 0; 2+nani 1+0i → 0`,
	op.GreaterEqual: `
		bool integer float: 0 1 → 0; 1 1 → 1
		float: nan nan → 0
		complex: 1+2i 1+2i → 1; 1+1i 1+2i → 0`,
	op.Hypot: `
		float: 3 -4 → 5; nan -inf → inf; 0x3p124 0x4p124 → 0x5p124
		float64: 0x3p1020 0x4p1020 → 0x5p1020; 0x3p-1000 0x4p-1000 → 0x5p-1000`,
	op.Imag: `
		bool integer float: 1 → 0
		complex: 1+2i → 2`,
	op.IsFinite: `
		bool integer float: 1 → 1
		float complex: inf → 0; nan → 0
		complex: 1+2i → 1; 1+infi → 0`,
	op.IsInf: `
		bool integer float: 1 → 0
		float complex: -inf → 1; nan → 0
		complex: nan+infi → 1`,
	op.IsNaN: `
		bool integer float: 1 → 0
		float complex: inf → 0; nan → 1
		complex: inf+nani → 1`,
	op.Less: `
		bool integer float: 0 1 → 1; 1 1 → 0
		integer: min max → 1
		float: -0 0 → 0; nan 1 → 0
		complex: 1+5i 2+0i → 1; 1+1i 1+2i → 1; 1+nani 2+0i → 0`,
	op.LessEqual: `
		bool integer float: 1 0 → 0; 1 1 → 1
		float: nan nan → 0
		complex: 1+2i 1+2i → 1; 1+3i 1+2i → 0`,
	op.Log: `
		float: 2 → 0.6931471805599453; 1 → 0; -0 → -inf; -1 → nan; inf → inf; 0x1p-140 → -97.04060527839235
		float64: 5e-324 → -744.4400719213812
		complex: 0.5+2i → 0.7234594914681627+1.3258176636680326i; -0+0i → -inf+3.141592653589793i; 0+0i → -inf+0i
		complex: 1+infi → inf+1.5707963267948966i; -inf+1i → inf+3.141592653589793i; inf+nani → inf+nani
		complex: nan+1i → nan+nani; 0x1.000002p0+0x1p-20i → 1.1920973719259691e-07+9.536742027191367e-07i
		complex: 0x1p-149+0x1p-149i → -102.93235631315189+0.7853981633974483i
		complex: 0x1.8p127+0x1.8p127i → 88.7817306295012+0.7853981633974483i
		complex128: 1.5e308+1.5e308i → 709.9482473405542+0.7853981633974483i`,
	op.Log10: `
		float: 2 → 0.3010299956639812; 1 → 0; 0 → -inf; -1 → nan; inf → inf
		float64: 1.0000000001 → 4.342945178152237e-11; 5e-324 → -323.3062153431158
		complex: 0.5+2i → 0.31419446502515574+0.5757952953408879i; -0+0i → -inf+1.3643763538418412i`,
	op.Log1p: `
		float: 2 → 1.0986122886681098; -0 → -0; -1 → -inf; -2 → nan; inf → inf; 0x1p-20 → 9.536738616591883e-07
		complex: 0.5+2i → 0.9162907318741551+0.9272952180016122i; -1+0i → -inf+0i
		complex: 1+infi → inf+1.5707963267948966i; -inf+1i → inf+3.141592653589793i; nan+infi → inf+nani
		complex: 0x1p-30+0x1p-30i → 9.313225746154785e-10+9.313225737481168e-10i`,
	op.Log2: `
		float: 3 → 1.584962500721156; 1 → 0; 0 → -inf; -1 → nan; inf → inf; 0x1p-140 → -140
		float64: 1.0000000001 → 1.4426951601859516e-10
		complex: 0.5+2i → 1.0437314206251698+1.912750568496862i; -0+0i → -inf+4.532360141827193i`,
	op.LogAddExp: `
		float: 1 2 → 2.313261687518223; 0 0 → 0.6931471805599453; 1000 0 → 1000; -inf -inf → -inf; -inf 1 → 1
		float: inf 1 → inf; inf nan → nan`,
	op.LogicalAnd: `
		bool: 1 1 → 1; 1 0 → 0`,
	op.LogicalNot: `
		bool: 1 → 0; 0 → 1`,
	op.LogicalOr: `
		bool: 0 1 → 1; 0 0 → 0`,
	op.LogicalXor: `
		bool: 0 1 → 1; 1 1 → 0`,
	op.Maximum: `
		bool: 0 1 → 1
		integer: min max → max
		float complex: 1 2 → 2; nan 1 → nan; 1 nan → nan
		complex: 1+5i 2+0i → 2+0i; 1+nani 2+0i → 1+nani`,
	op.Minimum: `
		bool: 0 1 → 0
		integer: min max → min
		float complex: 1 2 → 1; nan 1 → nan; 1 nan → nan
		complex: 1+5i 2+0i → 1+5i; 1+0i 2+nani → 2+nani`,
	op.Multiply: `
		bool: 1 0 → 0; 1 1 → 1
		integer: 2 3 → 6; max max → 1
		float: 0.5 3 → 1.5; -1 0 → -0; inf 0 → nan
		complex: 1+2i 3+4i → -5+10i`,
	op.Negative: `
		signed: 3 → -3; min → min
		unsigned: 1 → max
		float: 0 → -0; -2 → 2
		complex: 1+0i → -1-0i`,
	op.NextAfter: `
		float float16: 0 -0 → -0; -0 0 → 0; 1 nan → nan; nan 1 → nan
		float16: 1 2 → 0x1.004p0; -1 0 → -0x1.ffcp-1; 0 -1 → -0x1p-24; inf 0 → 65504
		float32: 1 2 → 0x1.000002p0; 0 -1 → -0x1p-149
		float64: 1 2 → 0x1.0000000000001p0; 0 -1 → -5e-324`,
	op.NotEqual: `
		bool integer float: 1 1 → 0; 1 0 → 1
		float: nan nan → 1; 0 -0 → 0
		complex: 1+2i 1+2i → 0; 1+2i 1+3i → 1`,
	op.Positive: `
		integer float complex: 3 → 3
		float: -0 → -0`,
	op.Pow: `
		integer: 3 4 → 81; 0 0 → 1; 2 64 → 0
		signed: -2 3 → -8; -1 max → -1
		float: 2 0.5 → 1.4142135623730951; -2 3 → -8; -2 0.5 → nan; nan 0 → 1; -1 inf → 1; -0 -3 → -inf
		float: -inf 0.5 → inf; -0 0.5 → 0
		float64: 1.0000001 5e9 → 1.4035575382338372e+217
		complex: 1+1i 3 → -2+2i; 1+1i -3 → -0.25-0.25i; 0 0 → 1; 0 2+1i → 0
		complex: 1+2i 0.5+1i → 0.10423305491687068+0.4830959392699094i`,
	op.Real: `
		bool integer float: 1 → 1
		complex: 1+2i → 1`,
	op.Reciprocal: `
		integer: 1 → 1; 2 → 0; 0 → 0
		signed: -1 → -1
		unsigned: max → 0
		float: 4 → 0.25; -0 → -inf
		complex: 3+4i → 0.12-0.16i`,
	op.Remainder: `
		integer: 7 2 → 1; 7 0 → 0
		unsigned: 7 max → 7
		signed: -7 2 → 1; 7 -2 → -1; min -1 → 0
		float: -7.5 2 → 0.5; 4 -2 → -0; 1 0 → nan; 1 inf → 1; 1 -inf → -inf; 0x1p127 0x3p-126 → 0x2p-126
		float64: 0x1p1023 0x3p-1022 → 0x2p-1022`,
	op.Round: `
		bool: 1 → 1
		integer: max → max
		float: 2.5 → 2; 3.5 → 4; -0.5 → -0; 8388609 → 8388609
		complex: 0.5+1.5i → 0+2i`,
	op.Sign: `
		integer float: 5 → 1; 0 → 0
		signed float: -5 → -1
		float: -0 → 0; nan → nan
		complex: 3-4i → 0.6-0.8i; -0-0i → 0; inf+nani → nan+nani; 1-infi → 0-1i; 0x3p-149+0x4p-149i → 0.6+0.8i`,
	op.Signbit: `
		float: -0 → 1; 0 → 0; -inf → 1; nan → 0`,
	op.Sin: `
		float: 2 → 0.9092974268256817; -0 → -0; inf → nan; 0x1.921fb6p1 → -8.742278000372475e-08
		float: 0x1p127 → 0.6233855129558702
		float64: 3.141592653589793 → 1.2246467991473532e-16; 1e22 → -0.8522008497671888
		float64: -1e308 → -0.4533964905016491
		complex: 0.5+2i → 1.8036926955321817+3.182869448337149i; -0+0i → -0+0i; 0+infi → 0+infi`,
	op.Sinh: `
		float: 2 → 3.6268604078470186; -0 → -0; -inf → -inf; 0x1p-10 → 0.0009765626552204365
		float: -89 → -2.2448064095871728e+38
		float64: 710.25 → 1.4342530302495124e+308
		complex: 0.5+2i → -0.2168521629207897+1.0253473885839877i; 0+0i → 0+0i; 0+infi → 0+nani; 1+infi → nan+nani
		complex: inf+0i → inf+0i; inf+2i → -inf+infi; inf+nani → inf+nani; nan+0i → nan+0i
		complex: -89.25+1i → -1.5573611450982913e+38+2.425446277453483e+38i
		complex128: 710.25+1i → 7.749302194421783e+307+1.2068823098277668e+308i`,
	op.Sqrt: `
		float: 2 → 1.4142135623730951; -0 → -0; -1 → nan; inf → inf
		float64: 5e-324 → 2.2227587494850775e-162
		complex: 0.5+2i → 1.1317139242778693+0.8836155308755133i; -4+0i → 0+2i; -4-0i → 0-2i; -0+0i → 0+0i
		complex: nan+infi → inf+infi; 1+nani → nan+nani; -inf+1i → 0+infi; inf+1i → inf+0i; -inf+nani → nan+infi
		complex: inf+nani → inf+nani; 0x1p-149+0x1p-149i → 4.112805464342779e-23+1.7035798027329536e-23i
		complex: 0x1.8p127+0x1.8p127i → 1.7551862136860445e+19+7.270219341990409e+18i
		complex128: 1.5e308+1.5e308i → 1.345607733249115e+154+5.5736897274590134e+153i`,
	op.Square: `
		integer float: 3 → 9
		integer: max → 1
		complex: 1+2i → -3+4i`,
	op.Subtract: `
		integer: 5 3 → 2; min 1 → max
		float: 0.5 2 → -1.5; -0 0 → -0; inf inf → nan
		complex: 1+2i 3-1i → -2+3i`,
	op.Tan: `
		float: 2 → -2.185039863261519; -0 → -0; inf → nan; 0x1.921fb6p0 → -22877332.42885646
		float64: 1.5707963267948966 → 1.633123935319537e+16; 9e-08 → 9.000000000000024e-08
		float64: 1e22 → -1.6287782256068988
		complex: 0.5+2i → 0.030215987322877575+0.979940849961738i; -0+0i → -0+0i; 1+infi → 0+1i`,
	op.Tanh: `
		float: 2 → 0.9640275800758169; -0 → -0; -inf → -1; 0x1p-10 → 0.0009765621895592603; 100 → 1
		complex: 0.5+2i → 1.3212865837711918-0.8508781211449377i; 0+0i → 0+0i; 1+infi → nan+nani; 0+infi → 0+nani
		complex: inf+1i → 1+0i; inf+nani → 1+0i; nan+0i → nan+0i; 100+1i → 1+2.516747101509427e-87i
		complex: 0x1p-30+0x1.921fb6p0i → 487207.30500953423-22866951.90420022i; inf+2i → 1+0i`,
	op.Trunc: `
		bool: 1 → 1
		integer: max → max
		float: 1.75 → 1; -0.75 → -0; -inf → -inf`,
	op.Where: `
		bool integer float16 float complex: 1 1 0 → 1; 0 1 0 → 0; 0 0 1 → 1`,
	op.Erf: `
		float: 0.5 → 0.5204998778130465; -2 → -0.9953222650189527
		float: -0 → -0; inf → 1; nan → nan`,
	op.Erfc: `
		float: 0.5 → 0.4795001221869535; -2 → 1.9953222650189528; 8 → 1.1224297172982928e-29
		float: inf → 0; -inf → 2; nan → nan`,
	op.Expit: `
		float: 2 → 0.8807970779778823; -80 → 1.8048513878454153e-35
		float: 0 → 0.5; inf → 1; -inf → 0; nan → nan`,
	op.Gammaln: `
		float: 0.5 → 0.5723649429247; 100 → 359.1342053695754; -1.5 → 0.860047015376481
		float: 1 → 0; 0 → inf; -2 → inf; inf → inf; -inf → -inf; nan → nan`,
	op.Logit: `
		float: 0.125 → -1.9459101490553135; 0.75 → 1.0986122886681098
		float: 0.5 → 0; 0 → -inf; 1 → inf; 2 → nan; -1 → nan`,
}

// castExamples are like examples, with the target types after a ">". Every pair
// of types is also held to keep 0 and 1.
const castExamples = `
	integer float16 float complex > bool: 2 → 1
	float16 float complex > bool: -0 → 0; nan → 1; 0.5 → 1
	complex > bool: 0+1i → 1
	complex > integer float16 float: 3+4i → 3
	complex > complex: 3-0i → 3-0i; nan+infi → nan+infi
	signed float16 float > unsigned: -1 → max
	signed float16 float > signed float16 float complex: -100 → -100
	int16 int32 int64 float16 float > int8 uint8: 300 → 44
	float16 float > integer: 2.75 → 2; -0.75 → 0
	float16 float > int32 int64: nan → min; inf → min; -inf → min
	float16 float > int8 int16 uint8 uint16 uint32: nan → 0; inf → 0
	float > int32: 0x1p31 → min; 0x1.fffffep30 → 2147483520
	float > uint32: 0x1.fffffep31 → 4294967040
	float > uint64: 0x1.8p63 → 13835058055282163712; nan → 9223372036854775808; 0x1p64 → 0
	int64 uint64 > float32 complex64: 9007199791611905 → 0x1.000002p53
	uint64 > float32: 9223372586610589697 → 0x1.000002p63; max → 0x1p64
	int32 int64 float > float16: 2049 → 2048; 2051 → 2052; 65519 → 65504; 65520 → inf
	float > float16: 0x1p-25 → 0; 0x1.8p-24 → 0x1p-23; -0 → -0; nan → nan
	float64 complex128 > float16: 0x1.0020000001p0 → 0x1.004p0; 0x1.0000000001p-25 → 0x1p-24; 1e300 → inf
	float16 > float: 0x1p-24 → 0x1p-24; -65504 → -65504; -inf → -inf; nan → nan
	float64 > float32: 1e300 → inf; 0x1p-149 → 0x1p-149`

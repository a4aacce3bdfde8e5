// What all the kernels share. Each has a form for a GPU, and one for a group of
// a single work-item that loops (GROUP is 1). They use these definitions, which
// are written for each program:
//
//   BUFFERS         the parameters that point to the inputs
//   DECLARE_LANES   room for LANES elements of each input
//   FETCH(lane, k)  loads a lane from the positions AT(operand, k)
//   FETCH_PACKS     loads all lanes, as one vector from each input
//   EVALUATE(lane)  the program's value in a lane
//   OUT             the output's number among the OPERANDS

#ifdef BATCH_GROUP
// As a member of cl/batch.cl, a kernel is a function that is called for each group.
#define KERNEL static
#define PARAMS ON_TAPE(const Params) params, long group, ON_TAPE(void) shared
#define p (*params)
#define GROUP_NUMBER group
#define SHARE(Type, name) local Type *name = (local Type *)shared
#else
#define KERNEL kernel
#if SPILLED
#define PARAMS global const Params *params
#define p (*params)
#else
#define PARAMS Params p
#endif
// Long work is cut into several launches, whose groups are numbered through.
#define GROUP_NUMBER (p.firstGroup + (long)get_group_id(0))
#define SHARE(Type, name) local Type name[GROUP]
#endif

#define EACH_LANE(k) UNROLL for (int k = 0; k < LANES; k++)

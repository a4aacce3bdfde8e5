// The functions of bench/_go_calls, bound by nanobind. Each releases the GIL, as a call into Go does.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>

namespace nb = nanobind;
using namespace nb::literals;

template <typename T> using Slice = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

struct Counter {
    int64_t Count;
};

static int64_t add(int64_t a, int64_t b) { return a + b; }

NB_MODULE(nanobind_calls, m) {
    const nb::call_guard<nb::gil_scoped_release> released;
    m.def("First", [](const Slice<double> &x) { return x.data()[0]; }, "x"_a, released);
    m.def("Peek", [](const Slice<const double> &x) { return x.data()[0]; }, "x"_a, released);
    m.def("Add", add, "a"_a, "b"_a, released);
    m.def("AddKeepingGIL", add);
    m.def("NewCounter", [](int64_t count) { return Counter{count}; }, "count"_a, released);
    nb::class_<Counter>(m, "Counter")
        .def("Plus", [](const Counter &c, int64_t n) { return c.Count + n; }, "n"_a, released)
        .def_prop_ro("Count", [](const Counter &c) {
            nb::gil_scoped_release release;
            return c.Count;
        });
}

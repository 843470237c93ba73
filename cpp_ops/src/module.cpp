#include <nanobind/nanobind.h>

namespace d2t {
void bind_copy_mix(nanobind::module_& module);
void bind_insertion(nanobind::module_& module);
}

NB_MODULE(_ops, module) {
    d2t::bind_copy_mix(module);
    d2t::bind_insertion(module);
}

#include <nanobind/nanobind.h>
namespace d2t { void bind_insertion(nanobind::module_&) {} }

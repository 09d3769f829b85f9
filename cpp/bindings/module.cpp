#include <Eigen/Core>

#include "bindings.hpp"
#include "fastols/options.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace fastols::python;
  bindTable(module);
  bindArrow(module);
  bindState(module);
  bindOptions(module);
  bindLabels(module);
  bindErrors(module);
  bindModel(module);
  bindSelection(module);
  bindInference(module);
  bindManyFits(module);
  module.def("default_threads", &fastols::defaultThreads);
  module.def("instruction_set", &fastols::instructionSet);
  module.attr("VERSION") = FASTOLS_VERSION;
  module.attr("EIGEN_VERSION") =
      py::str("{}.{}.{}").format(EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION, EIGEN_PATCH_VERSION);
}

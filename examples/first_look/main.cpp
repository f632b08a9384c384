// A first look at each call: the reference's examples, with a check of what they claim.

#include "FirstLook.hpp"

using namespace Examples;

namespace {

void try_each_call() {
  Exec const exec;
  Range const all(exec, 0, 4);
  auto const x = to_device<int>("x", {2, 0, 3, 1});
  try_growing_arrays(exec, all, x);
  try_emitting(exec, all, x);
  try_containers(exec, all, x);
  try_selection(exec, all, x);
  try_kernel_tools(exec, all, x);
  print("The reference's examples give what it says.");
}

}  // namespace

int main(int argc, char** argv) {
  CommandLine const command_line("Runs the short examples of the reference, and checks them.");
  return run(argc, argv, command_line, try_each_call);
}

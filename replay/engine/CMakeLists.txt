# The backend's side, which loads no driver.
vkscope_library(replay_engine
  SOURCES wire.cpp worker.cpp
  PUBLIC replay_model
  PRIVATE nlohmann_json::nlohmann_json)

add_executable(vkscope_worker
  batch.cpp checkpoints.cpp comparison.cpp fit.cpp instance.cpp live_objects.cpp memory.cpp replay_device.cpp replayer.cpp
  run_plan.cpp seeker.cpp verify.cpp worker_main.cpp)
target_link_libraries(vkscope_worker PRIVATE replay_device replay_engine Vulkan::Vulkan)
set_target_properties(vkscope_worker PROPERTIES OUTPUT_NAME vkscope-worker RUNTIME_OUTPUT_DIRECTORY ${VKSCOPE_PARTS})

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(simulation STATIC ${sources})
target_link_libraries(simulation PUBLIC lifecycle)
add_library(simulation_main OBJECT main.c)
target_link_libraries(simulation_main PUBLIC simulation)
add_executable(simulate)
target_link_libraries(simulate PRIVATE simulation_main)

target_link_libraries(unit PRIVATE simulation)
target_compile_definitions(unit PRIVATE SIMULATION_DIR="${CMAKE_CURRENT_BINARY_DIR}"
                           LIFECYCLE_LIBRARY="$<TARGET_FILE:lifecycle>")

# add_fault(PROMISE FILE RIGHT WRONG) builds fault_PROMISE: the simulation, with a copy of a
# lifecycle source in which the text RIGHT reads WRONG. PROMISE is a number, and may have a suffix.
function(add_fault promise file right wrong)
  set(original "${CMAKE_SOURCE_DIR}/orchestrator/lifecycle/${file}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${original}")
  file(READ "${original}" text)
  string(FIND "${text}" "${right}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "${file} no longer has '${right}'. Mend the fault of promise ${promise}.")
  endif()
  string(REPLACE "${right}" "${wrong}" text "${text}")
  set(copy "${CMAKE_CURRENT_BINARY_DIR}/fault_${promise}.c")
  file(WRITE "${copy}.new" "${text}")
  file(COPY_FILE "${copy}.new" "${copy}" ONLY_IF_DIFFERENT)
  add_executable(fault_${promise} "${copy}")
  target_link_libraries(fault_${promise} PRIVATE simulation_main)
  add_dependencies(unit fault_${promise})
endfunction()

# A canary that already has the change is no canary.
add_fault(1 members.c "task->status == TASK_UNCHANGED && member->state == MEMBER_PENDING"
          "task->status == TASK_UNCHANGED")
# A decision counts wherever the operation has got to.
add_fault(2 approval.c "!check_seen(run, event->seen, error)" "!check_seen(run, (Seen){0}, error)")
# A request changes the set before it is approved.
add_fault(3 acceptance.c "is_approved && !lapse" "!lapse")
# Skipped instances do not count against promotion.
add_fault(4 promotion.c "if (ledger->inactivity(ledger, instance->account_id))"
          "if (instance->dormant || instance->status == INSTANCE_INOPERABLE || ledger->inactivity(ledger, instance->account_id))")
# A job starts on the facts of its request.
add_fault(5 rollout.c "screening_confirm(run, task, &instance)" "(instance = run_instance(run, task))")
# Only a rollback is kept from an earlier template.
add_fault(6 screening.c "(run->does->advances || run->does->restores) && !run->operation->force"
          "run->does->restores && !run->operation->force")
# A redeployment recreates a failed deletion.
add_fault(7 skips.c "stack->deleting && !does->creates" "stack->deleting && does->advances && !does->creates")
# A stop cancels the tasks of an operation that is half accepted.
add_fault(9 rollout.c "run->may_be_accepting && acceptance_continue"
          "run->may_be_accepting && !phase_is_ending(run->operation->phase) && acceptance_continue")
# A cancelled task hides an earlier failure.
add_fault(10 facts.c "instance->damage || instance->failed_operation_id" "instance->damage")
# A review's plan at the same place stands for any new one.
add_fault(11 reviews.c "return is_shown ? NULL : \"The review showed" "return is_shown || plan ? NULL : \"The review showed")
# A gate that the requester may not open does not protect the guards.
add_fault(12 approval.c "guards_protect_themselves(&guards)" "guards.approval != APPROVAL_NEVER")
# A wave passes without its frozen canary.
add_fault(13 stages.c "if (frozen.held_by) {" "if (frozen.held_by && !can_be_judged(run, operation->wave)) {")
# Finding an instance unchanged calls its deletion or its repair off.
add_fault(14 screening.c "if (!catch_up_outlasts(run, instance))" "if (instance->id)")
# A retry applies whatever its new plan shows.
add_fault(15 steps.c "(approved && ledger->plan_is_remainder(ledger, task->id, approved->task_id))" "approved")
# A targeted apply deploys its revision.
add_fault(15_targeted steps.c "succeeded && !run->operation->partial" "succeeded")

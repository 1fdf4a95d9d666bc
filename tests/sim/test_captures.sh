#!/bin/bash
# The simulated captures are what they claim to be.
# shellcheck disable=SC2317 # the functions are run by check
# shellcheck source=tests/support/tap.sh
. "$TRACEKEEP_SOURCE/tests/support/tap.sh"
out=$TRACEKEEP_BUILD/tests/sim/out
oracle=$TRACEKEEP_BUILD/tests/oracle/opencsd_oracle
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Only the instructions after the last branch may be missing.
truth_is_the_run() {
    local size
    size=$(stat -c %s "$out/plain/flow.txt")
    grep -v -e '^stimulus' -e '^registers' "$out/m7.txt" >"$scratch/run.txt" &&
        cmp -n "$size" "$scratch/run.txt" "$out/plain/flow.txt" &&
        (($(tail -c +"$((size + 1))" "$scratch/run.txt" | wc -l) < 8)) &&
        grep -v '^overflow' "$out/overflow/flow.txt" | sed 's/^lost //' |
        cmp - "$out/plain/flow.txt"
}

# Thread mode resumes where the task that was last announced on port 31 left off.
exceptions_resume_where_they_struck() {
    grep -v '^registers' "$out/$1.txt" | grep -A1 --no-group-separator -e '^[er][xe]' -e '^stimulus 31' |
        awk '$1 == "stimulus" { if ($2 == 31) task = $4; next }
             $1 == "exception" && $3 == "fffffffe" { chained++; depth++; resume = ""; next }
             resume != "" { wrong += resume != ($1 == "exception" ? $3 : $1) ""; resume = "" }
             $1 == "exception" { nested += depth > 0; left[depth ? depth : "task" task] = $3 ""; depth++ }
             $1 == "return" { depth--; resume = left[depth ? depth : "task" task] }
             END { print nested " nested, " chained " tail-chained"; exit wrong || !nested || !chained }'
}

console_names_the_fault() {
    local address
    address=$(sed -n 's/^exception 6 //p' "$out/$1/flow.txt")
    tail -n 1 "$out/$1/console.txt" | grep "FAULT: division by zero at pc 0x$address,"
}

# Replays calls.txt. Prints each line's third word on, and after a colon the stack that it leaves.
stacks() {
    awk '$3 == "call" || $3 == "tail" { stack = stack " " $4 }
         $3 == "return" || $3 == "unwind" { wrong += !sub(/ [^ ]*$/, "", stack) }
         $3 == "exception" { aside[++nesting] = stack; stack = "" }
         $3 == "exception_return" { wrong += stack != "" || !nesting; stack = aside[nesting--] }
         $3 == "task" { wrong += nesting; of[task] = stack; task = $4; stack = of[task] }
         { wrong += $1 < done || $2 < cycle; done = $1; cycle = $2 }
         { print $3 ($3 == "exception" || $3 == "task" ? " " $4 : "") ":" stack }
         END { exit wrong != 0 }' "$out/$1"
}

stacks_tell_the_story() {
    local line
    stacks "$1/calls.txt" | sort -u >"$scratch/stacks.txt" || return
    while read -r line; do
        grep -qFx "$line" "$scratch/stacks.txt" || ! echo "missing: $line" || return
    done <<'END'
call: pwm_handler measure_current calibrate_current_sensor
call: monitor_task run_due_jobs estimate_wear flow_per_turn
tail: fault_handler report_fault
tail: pwm_handler pump_drive
call: link_task run_command parse_number reject longjmp
unwind: link_task
call: reset_handler main console_log put_number put_number put_number
call: pendsv_handler switch_task tracekeep_task_switched tracekeep_task_marks
task 1: link_task scheduler_wait scheduler_reschedule
task 2: monitor_task scheduler_wait scheduler_reschedule
task 3: self_test_task self_test_step crc32_byte
END
    (($(grep ' report_status ' "$out/$1/calls.txt" | cut -d' ' -f5 | sort -u | wc -l) == 2)) &&
        ! grep -oE 'scheduler_(un)?lock' "$out/$1/calls.txt" | uniq -d | grep . &&
        ! grep damaged "$out/$1/console.txt"
}

# The next instruction in the flow is the one that was called, unless an exception comes first.
calls_fit_the_flow() {
    stacks "$1/calls$2.txt" >/dev/null &&
        awk 'NR == FNR { if ($3 == "call" || $3 == "tail") callee[$1] = $5 ""
                         else if ($3 == "exception") { delete callee[$1]; exceptions++ }
                         next }
             $1 == "exception" { exceptions-- }
             NF == 1 && $1 != "return" { if ((done + 0) in callee) { calls++; wrong += callee[done + 0] != $1 "" }
                                         done++ }
             END { print calls " calls"; exit wrong || exceptions || calls < 1000 }
            ' "$out/$1/calls$2.txt" "$out/$1/flow$2.txt"
}

returns_are_timed_exactly() {
    awk 'NR == FNR { if ($1 == "cycles") counted[total += $2]; next }
         $3 == "return" { returns++; wrong += !($2 in counted) }
         END { print returns " returns"; exit wrong || !returns }
        ' "$out/exact/timing.txt" "$out/exact/calls.txt"
}

demo_plays_twice() {
    cp -r "$out/demo" "$scratch/twice" &&
        cat "$out/demo/trace.tpiu" >>"$scratch/twice/trace.tpiu" &&
        "$oracle" "$out/demo" >"$scratch/once.txt" &&
        "$oracle" "$scratch/twice" | cmp - <(cat "$scratch/once.txt" "$scratch/once.txt")
}

program_counts() {
    local capture=$1 id=$2 flow=$3 summary executed
    summary=$("$TRACEKEEP_BUILD/tracekeep" decode "$out/$capture" --id "$id" --format summary) &&
        executed=$(grep -c '^[0-9a-f]*$' "$out/$capture/$flow") && echo "$executed instructions" &&
        [[ $summary =~ \"instructions\":\ *([0-9]+) ]] && ((BASH_REMATCH[1] == executed))
}

# In the order of the port's bytes, neither core's timestamps run far ahead of the other's.
cores_share_a_clock() {
    "$oracle" "$out/two_cores" |
        awk '$2 == "timestamp" { turns += $1 != id; id = $1; late += $3 < newest - 20000 }
             $2 == "timestamp" && $3 > newest { newest = $3 }
             END { print turns " turns up to " newest; exit late || turns < 100 || newest < 200000 }'
}

check "the truth, with what was lost, is QEMU's run" truth_is_the_run
for run in m7 m3; do
    check "$run: exceptions nest, chain and resume" exceptions_resume_where_they_struck "$run"
done
for run in plain m3; do
    check "$run: the console names the instruction that faulted" console_names_the_fault "$run"
    check "$run: the stacks hold what the firmware is there to show" stacks_tell_the_story "$run"
done
for run in m3 r5 two_cores; do
    check "$run: the calls fit the flow" calls_fit_the_flow "$run" ""
done
check "and so do those of the second core" calls_fit_the_flow two_cores 1
check "the lowest threshold gives the cycle of every return" returns_are_timed_exactly
check "the demo can be played in a loop" demo_plays_twice
check "the program counts what the Cortex-R5 executed" program_counts r5 2 flow.txt
check "the program counts what the first of two cores executed" program_counts two_cores 2 flow.txt
check "and what the second executed" program_counts two_cores 3 flow1.txt
check "the two cores share a port and a clock" cores_share_a_clock

demo=$TRACEKEEP_SOURCE/recorder/demo
if cmp -s "$out/m7.elf" "$demo/demo.elf"; then
    check "the committed demo is current" cmp "$out/demo/trace.tpiu" "$demo/demo.tpiu"
else
    skip "the committed demo is current" "the firmware or its compiler differs; run make demo"
fi
finish

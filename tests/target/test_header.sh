#!/bin/bash
# target/tracekeep.h, run on QEMU, keeps to the protocol of docs/reference/tasks.md.
# shellcheck disable=SC2317 # the functions are run by check
# shellcheck source=tests/support/tap.sh
. "$TRACEKEEP_SOURCE/tests/support/tap.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$TRACEKEEP_SOURCE" || exit

flags=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Werror -mthumb -ffreestanding
    -I. -Itests/target)
itm_on=(-DENABLED_PORTS=0xC0000000U -DFULL=0)

# In order: a slot used again only when its turn comes, slot 0 for a task with no room, a new slot
# for a new task at an old address, one for a task that was never announced, and every fourth
# switch the next name.
everything="name 1 first
name 2 too lo
switch 2
mark 2
name 3
name 3 late
name 1 reuse
switch 0
mark 0
switch 3
mark 3
switch 1
mark 1
name 1 reuse
name 2 again
switch 2
mark 2
switch 1
mark 1
switch 3
mark 3
switch 3
mark 3
name 2 again"

# Reads a run, and prints what it says of tasks.
describe() {
    local marks=$1 word port size value name
    while read -r word port size value; do
        case $word:$port:$size:$value in
        stimulus:31:1:*) echo "switch $((16#$value))" ;;
        stimulus:30:2:*) name="name $((16#$value)) " ;;
        stimulus:30:1:0) echo "${name% }" ;;
        stimulus:30:1:*) printf -v name "%s%b" "$name" "\\x$value" ;;
        stimulus:* | exception:*) echo "unexpected $word $port $size $value" ;;
        registers:*) ;;
        *) ((16#$word < marks || 16#$word >= marks + 8)) || echo "mark $(((16#$word - marks) / 2))" ;;
        esac
    done
}

# sends PATTERN FLAG...: the scenario, built so, gives the lines of $everything that match.
sends() {
    local pattern=$1 elf=$scratch/scenario.elf marks size
    shift
    arm-none-eabi-gcc -mcpu=cortex-m3 -O2 "${flags[@]}" "$@" tests/target/scenario.c -o "$elf" \
        -nostdlib -Wl,--nmagic,--entry=0 -T tests/sim/firmware/firmware.ld || return
    read -r marks size _ < <(arm-none-eabi-nm -S "$elf" | grep ' tracekeep_task_marks$')
    ((16#$size >= 8)) || return
    timeout 100 qemu-system-arm -M mps2-an385 -kernel "$elf" -no-reboot -display none -serial none \
        -monitor none -nic none -singlestep -icount shift=0,sleep=off -D /dev/stdout \
        -d exec,cpu,int,nochain,trace:memory_region_ops_write 2>/dev/null |
        "$TRACEKEEP_BUILD/tests/sim/simulate" import | describe $((16#$marks)) |
        diff <(grep -E "$pattern" <<<"$everything") -
}

compiles_for() {
    local cpu
    for cpu in "$@"; do
        arm-none-eabi-gcc -mcpu="$cpu" -O2 "${flags[@]}" -c tests/target/scenario.c -o /dev/null || return
    done
}

refuses_too_many_tasks() {
    ! arm-none-eabi-gcc -mcpu=cortex-m3 -DTRACEKEEP_IMPLEMENTATION -DTRACEKEEP_TASKS=256 \
        "${flags[@]}" -fsyntax-only -xc target/tracekeep.h 2>"$scratch/errors" &&
        grep -o 'define it as 1 to 255' "$scratch/errors"
}

# Some ports of FreeRTOS include its configuration from assembly.
assembles() {
    arm-none-eabi-gcc -DTRACEKEEP_FREERTOS -c -xassembler-with-cpp target/tracekeep.h -o "$scratch/empty.o"
}

for hooks in PLAIN FREERTOS ZEPHYR; do
    check "$hooks hooks, as C" sends . "${itm_on[@]}" "-DTRACEKEEP_$hooks" -std=c99
    check "$hooks hooks, as C++" sends . "${itm_on[@]}" "-DTRACEKEEP_$hooks" -xc++ -fno-exceptions
done
check "unoptimised" sends . "${itm_on[@]}" -O0
check "optimised at link time" sends . "${itm_on[@]}" -Os -flto -ffunction-sections -Wl,--gc-sections
check "a disabled ITM leaves the marks" sends mark
check "a disabled port is not written" sends 'mark|switch' -DENABLED_PORTS=0x80000000U -DFULL=0
check "an ITM that stays full is given up on" sends mark -DENABLED_PORTS=0xC0000000U -DFULL=1 \
    -DTRACEKEEP_ITM_POLLS=20 -O0
check "it compiles for other cores" compiles_for cortex-m0 cortex-m23 cortex-m55 cortex-r5
check "it can be included from assembly" assembles
check "256 tasks are refused" refuses_too_many_tasks
finish

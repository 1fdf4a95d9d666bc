#!/bin/bash
# Images as users give them to the program, directly and through a store.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
source "$TRACEKEEP_SOURCE/tests/support/tap.sh"
tracekeep=${TRACEKEEP_PROGRAM:-$TRACEKEEP_BUILD/tracekeep}
built=$TRACEKEEP_BUILD/tests/decode/built
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# ETMv4 of a run from 0x1000 to the first branch, given the context's byte and its ID.
# That is two instructions of alpha, or three of beta.
run_in() {
    printf '%b' '\x04\x85\x00\x08\0\0\0\0\0\0' "\\x$1\\x$2" '\0\0\0\xf7'
}
{
    printf '%b' '\0\0\0\0\0\0\0\0\0\0\0\x80\x01\0'
    run_in b0 01 # EL0, non-secure
    run_in b1 02 # EL1, non-secure
    run_in 91 03 # EL1, secure
    run_in b2 04 # EL2, non-secure
} >trace.bin
raw=(trace.bin --framing none --trace "1=etmv4" --core cortex-a53)

counts() {
    "$tracekeep" decode --format jsonl "$@" | grep '"range"' | grep -oP '"count":\K\d+' | xargs
}

ranges_are() {
    local expected=$1
    shift
    rm -rf store
    "$tracekeep" import --store store --name it "$@" 2>/dev/null &&
        diff <(echo "$expected, $expected") <(echo "$(counts "$@"), $(counts --store store it)")
}

# Each argument is FILE:SPACE.
snapshot_with() {
    printf '%s\n' '[device_list]' a=cpu.ini b=etm.ini '[trace]' metadata=trace.ini >snapshot.ini
    printf '%s\n' '[trace_buffers]' buffers=b '[b]' name=ETB file=trace.bin format=source_data \
        '[core_trace_sources]' cpu=etm >trace.ini
    printf '%s\n' '[device]' name=etm class=trace_source type=ETM4 >etm.ini
    printf '%s\n' '[device]' name=cpu class=core type=Cortex-A53 >cpu.ini
    for dump; do
        printf '%s\n' '[dump]' "space=${dump#*:}" address=0x1000 "file=$built/${dump%:*}" >>cpu.ini
    done
}

stripped_listing_has_addresses_for_names() {
    local demo=$TRACEKEEP_SOURCE/recorder/demo callee
    local decode=("$tracekeep" decode "$demo/demo.tpiu" --trace "2=etmv4,TRCCONFIGR=0x801")
    callee=$(arm-none-eabi-nm "$demo/demo.elf" | awk '$3 == "console_log" {print "0x" $1}')
    "${decode[@]}" --elf "$built/stripped.elf" >stripped.txt &&
        grep -qx "$(printf '0x%x:' "$callee")" stripped.txt &&
        diff <("${decode[@]}" --format summary --elf "$demo/demo.elf") \
            <("${decode[@]}" --format summary --elf "$built/stripped.elf")
}

truncated_elf_gets_one_line() {
    head -c 300 "$built/alpha.elf" >cut.elf
    ! "$tracekeep" decode "${raw[@]}" --elf cut.elf 2>errors &&
        [[ $(wc -l <errors) == 1 ]] && grep -q 'cut.elf: .*truncated' errors
}

check "a HEX file is code" ranges_are "2 2 2 2" "${raw[@]}" --image "$built/alpha.hex"
check "an ELF file bound to a context ID" ranges_are "2 3 2 2" "${raw[@]}" \
    --elf "$built/alpha.elf" --elf "$built/beta.elf,context=2"
check "a HEX file bound to a level and a state" ranges_are "3 3 2 3" "${raw[@]}" \
    --elf "$built/beta.elf" --image "$built/alpha.hex@0,el=1,security=secure"
check "a raw binary bound to a level" ranges_are "2 2 2 3" "${raw[@]}" \
    --elf "$built/alpha.elf" --image "$built/beta.bin@0x1000,el=2"
snapshot_with alpha.bin:S beta.bin:N
check "dumps of two security states" ranges_are "3 3 2 3" .
snapshot_with alpha.bin:EL2 beta.bin:el1n
check "a dump of EL1 serves EL0, and a space hides no code" ranges_are "3 3 2 2" .
check "a given image wins over dumps" ranges_are "2 2 2 2" . --elf "$built/alpha.elf"
snapshot_with beta.bin:EL3
check "the only dump serves every space" ranges_are "3 3 3 3" .
sed -i -E 's/=(.*)/ = "\1"  # checked/' ./*.ini
check "a snapshot's values may have quotes and remarks" ranges_are "3 3 3 3" .
check "a stripped ELF file has addresses for names" stripped_listing_has_addresses_for_names
check "a truncated ELF file gets one line" truncated_elf_gets_one_line
finish

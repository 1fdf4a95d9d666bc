#!/bin/bash
# For scripts/test-fresh: installs, uses and purges the package that is in /products.
set -euxo pipefail
capture=$(ls -d /products/capture 2>/dev/null || true)
cd /
rm -rf /tracekeep

apt-get update -qq
apt-get install -y -qq --no-install-recommends /products/tracekeep_*.deb
ls /lib/systemd/system/tracekeep.service /lib/udev/rules.d/60-tracekeep.rules \
    /usr/share/tracekeep/{chips/stm32h7.ini,tracekeep.h,tracekeep-gdb.py} \
    /usr/share/man/man1/tracekeep{,-serve}.1.gz /usr/share/bash-completion/completions/tracekeep \
    /usr/share/doc/tracekeep/docs/first-trace.md
bash /trials/try_installed.sh tracekeep "$capture"

# The libraries that are loaded at first use must have come with it.
answer=$(tracekeep record --name pins --source sigrok:demo,colour=red --once 2>&1 || true)
[[ $answer == *'no option "colour"'* ]]
ldconfig -p | grep -cE 'lib(capstone|curl-gnutls|zip)\.so\.4 ' | grep -x 3

# What the service would do, as its user.
as_service=(setpriv --reuid=tracekeep --regid=tracekeep --groups="plugdev,dialout" tracekeep)
install -d -o tracekeep -g tracekeep -m 700 /var/lib/tracekeep
"${as_service[@]}" check-config /etc/tracekeep/tracekeep.ini
printf '\1h\1i' | "${as_service[@]}" record --store /var/lib/tracekeep --name kept --source file:- \
    --framing none --trace 1=itm

apt-get purge -y -qq tracekeep
[[ ! -e /usr/bin/tracekeep ]]
apt-get install -y -qq --no-install-recommends /products/tracekeep_*.deb
tracekeep export --store /var/lib/tracekeep kept --format console | grep -x hi

#!/bin/bash
# For scripts/test-fresh: builds the package into /products, and installs a clone and the tarball.
set -euxo pipefail
export MAKEFLAGS
MAKEFLAGS=-j$(nproc)
capture=$(ls -d /products/capture 2>/dev/null || true)

apt-get update -qq
apt-get install -y -qq --no-install-recommends git lintian
apt-get build-dep -y -qq --no-install-recommends ./
git init -q
git add --all --force
git -c user.name=test -c user.email=test@localhost commit -qm 'The tracked files'

git clone -q file:///tracekeep /tmp/clone
cd /tmp/clone
autoreconf -i && ./configure -q --prefix=/opt/clone && make && make install dist
tar -xf tracekeep-*.tar.gz -C /tmp
cd /tmp/tracekeep-*/
./configure -q --prefix=/opt/tarball && make && make install

cd /tracekeep
dpkg-buildpackage --no-sign
lintian --allow-root --fail-on error ../tracekeep_*.changes
cp ../tracekeep_*.deb /products

cd /
rm -rf /tracekeep /tmp/clone /tmp/tracekeep-*
for prefix in /opt/clone /opt/tarball; do
    bash /trials/try_installed.sh "$prefix/bin/tracekeep" "$capture"
done

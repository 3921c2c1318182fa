# A thin wrapper around CMake. Each target first installs the Debian packages that it lacks.

BUILD ?= build
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60
CONTROL_PLANE ?= $(BUILD)/control-plane
# More options for CMake.
OPTIONS ?=

# $(call configure,DIRECTORY,OPTIONS)
configure = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) $(OPTIONS)

.PHONY: run allot test test-kubernetes bench soak sanitize fuzz package clean

run: allot
	$(BUILD)/allot demo

allot:
	@scripts/install-packages build
	$(call configure,$(BUILD),-DALLOT_BUILD_TESTS=OFF)
	cmake --build $(BUILD) -j $(JOBS) --target allot

test:
	@scripts/install-packages build test
	$(call configure,$(BUILD),-DALLOT_BUILD_TESTS=ON)
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

test-kubernetes: allot $(CONTROL_PLANE)/bin/kube-apiserver
	@scripts/install-packages kubernetes
	PATH="$(abspath $(CONTROL_PLANE))/bin:$$PATH" ALLOT_BUILD=$(BUILD) \
	  python3 -B -m unittest discover -v -s tests/kubernetes

# Debian 12 has no kube-apiserver.
$(CONTROL_PLANE)/bin/kube-apiserver:
	micromamba create -q -y -p "$(abspath $(CONTROL_PLANE))" -c conda-forge \
	  kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd

bench:
	@scripts/install-packages build bench
	$(call configure,$(BUILD),-DALLOT_BUILD_BENCHMARKS=ON)
	cmake --build $(BUILD) -j $(JOBS) --target bench allot
	benchmarks/jobs.py $(BUILD)/allot

soak: allot
	@scripts/install-packages bench
	cmake --build $(BUILD) --target allot_python
	PYTHONPATH=$(BUILD)/python benchmarks/soak.py $(BUILD)/allot

sanitize:
	@scripts/install-packages build test
	$(call configure,$(BUILD)-sanitize,-DALLOT_SANITIZE=ON -DCMAKE_BUILD_TYPE=None)
	cmake --build $(BUILD)-sanitize -j $(JOBS)
	ctest --test-dir $(BUILD)-sanitize -j $(JOBS) --output-on-failure

fuzz:
	@scripts/install-packages build fuzz
	$(call configure,$(BUILD)-fuzz,-DALLOT_BUILD_FUZZERS=ON -DALLOT_SANITIZE=ON \
	  -DALLOT_BUILD_TESTS=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER=clang++-19 \
	  -DALLOT_FUZZ_SECONDS=$(FUZZ_SECONDS))
	cmake --build $(BUILD)-fuzz -j $(JOBS) --target fuzz

package: allot
	@scripts/install-packages package
	cmake --build $(BUILD) -j $(JOBS) --target package

clean:
	rm -rf $(BUILD) $(BUILD)-sanitize $(BUILD)-fuzz

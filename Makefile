# make annotate                        the sample in data/sample
# make annotate ROUND=3                a SemTab 2019 round on DBpedia 2016-10; fetches and indexes what is missing
# make annotate DATA=folder GRAPH=...  a folder with tables/, and perhaps targets/ and gt/
# make benchmark [DATA="folder ..."]   accuracy, speed, memory, and the cells gained and lost since the last run
# make benchmark AGAINST=folder        the same, since the run that had this OUT
# make fit DATA="folder ..."           cross-validated scores of refitted weights; OPTIONS=--write ships them
# make test, make lint
#
# OUT names the output folder, and OPTIONS adds options to the command.
# All of them set up .venv first, unless PYTHON names an interpreter that has the dependencies.

PYTHON = .venv/bin/python
ANNOTATOR = $(PYTHON) -m annotator
DBPEDIA_DUMP = caches/downloads/dbpedia-2016-10
DBPEDIA_INDEX = caches/dbpedia

# Plain `=`, since a variable in the environment must not choose where tables are sent.
ROUND =
DATA = $(if $(ROUND),data/round$(ROUND),data/sample)
GRAPH = $(if $(ROUND),$(DBPEDIA_INDEX),$(DATA)/graph.ttl)
OUT = out/$(if $(ROUND),round$(ROUND),$(lastword $(subst /, ,$(DATA))))
OPTIONS =
AGAINST =

export ANNOTATOR_CACHE ?= $(CURDIR)/caches

given = $(filter command line,$(origin $(1)))
CORE = $(if $(call given,PYTHON),,.venv/core.stamp)
DEV = $(if $(call given,PYTHON),,.venv/dev.stamp)

.PHONY: annotate benchmark fit test lint inputs

# Status 3 means that some tables had problems. The others are still scored.
annotate: inputs
	@set -- "$(DATA)"; \
	if [ -d "$(DATA)/tables" ]; then set -- "$(DATA)/tables"; fi; \
	if [ -d "$(DATA)/targets" ]; then set -- "$$@" --targets "$(DATA)/targets"; fi; \
	if [ "$(DATA)" = data/sample ]; then set -- "$$@" --write csv; fi; \
	$(ANNOTATOR) annotate "$$@" --graph "$(GRAPH)" --out "$(OUT)" $(OPTIONS); status=$$?; \
	if [ -d "$(DATA)/gt" ] && { [ $$status = 0 ] || [ $$status = 3 ]; }; then \
		$(ANNOTATOR) evaluate "$(OUT)" --gold "$(DATA)/gt" || exit; \
	fi; \
	exit $$status

inputs: $(CORE)
ifeq ($(ROUND),)
	@test -n "$(call given,GRAPH)" || test -f "$(GRAPH)" || { echo "$(DATA) has no graph.ttl; give GRAPH=" >&2; exit 1; }
else
ifeq ($(call given,DATA),)
	@test -d "$(DATA)/tables" || $(ANNOTATOR) fetch "semtab2019-round$(ROUND)"
endif
ifeq ($(call given,GRAPH),)
	@test -f $(DBPEDIA_INDEX)/index.json || { \
		$(ANNOTATOR) fetch dbpedia-2016-10 --out $(DBPEDIA_DUMP) && \
		$(ANNOTATOR) index $(DBPEDIA_DUMP) --out $(DBPEDIA_INDEX); }
endif
endif

benchmark: $(DEV)
	$(PYTHON) -m scripts.benchmark $(if $(call given,DATA)$(ROUND),$(DATA)) \
		$(if $(call given,GRAPH)$(ROUND),--graph "$(GRAPH)") $(if $(call given,OUT),--out "$(OUT)") \
		$(if $(AGAINST),--against "$(AGAINST)") $(OPTIONS)

fit: $(DEV)
	$(PYTHON) -m scripts.fit_weights $(DATA) $(if $(call given,GRAPH)$(ROUND),--graph "$(GRAPH)") $(OPTIONS)

# The tests start many commands, each of which would compile the source where bytecode is not written.
test: $(DEV)
	$(PYTHON) -m compileall -q annotator scripts
	$(PYTHON) -m pytest --numprocesses 2 --dist loadfile -ra $(OPTIONS)

lint: $(DEV)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	$(PYTHON) -c "from importlinter.cli import lint_imports_command as lint; lint()" --no-cache

.venv/core.stamp: setup.cfg
	python3 -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/dev.stamp: .venv/core.stamp
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@

# Makes, in the current folder, the files that the examples in the docs and in `--help` name.
# `tests/cli/manual.rs` runs it, with `fixtures` there already and `faultwise` defined.
set -euo pipefail

# One project with a faulty calendar in Rust, in Python and in C.
cp -R fixtures/faultloc/projects/rust/{Cargo.toml,src} fixtures/faultloc/projects/{python,c}/* .
mkdir -p tests/unit && mv tests/test_dates.py tests/unit
echo 'testpaths = tests' >> pytest.ini
printf '%s\n' /fixtures /target /build > .gitignore
git init --quiet --initial-branch main
git add --all && git commit --quiet --message 'Add a calendar'
git update-ref refs/remotes/origin/main HEAD
echo 'A calendar.' > NOTES && git add NOTES && git commit --quiet --message 'Add notes'

# locate
cp fixtures/faultloc/coverage/py-mid.junit.xml junit.xml
cp fixtures/faultloc/coverage/py-mid.coverage .coverage
cp -R fixtures/faultloc/tcas-v1 shard-1
tar -cJf shard-2.tar.xz -C shard-1 .

# select
mkdir -p exported target/{nextest/ci,surefire-reports}
echo src/lib.rs > changed.txt
report() {
  echo '<testsuite>'
  for test in 1 2 3 4 5 6; do
    echo "<testcase classname='a.T${test}Test' name='m' time='$test'>"
    if [ $test = "$1" ]; then echo '<failure/>'; fi
    echo '</testcase>'
  done
  echo '</testsuite>'
}
for build in 1 2 3 4 5 6 7 8; do
  report $((build % 3)) | faultwise select record - --build $build --changed changed.txt
done
report 0 | tee target/nextest/ci/junit.xml > target/surefire-reports/TEST-a.xml
cp .faultwise/tests.db shard-1
echo build,path > exported/changes.csv
echo build,test,outcome,seconds > exported/results.csv
for build in 1 2 3 4 5 6 7 8; do
  echo "$build,src/lib.rs" >> exported/changes.csv
  printf "$build,%s\n" a,pass,2 b,fail,1 >> exported/results.csv
done

# aging
gzip -dc fixtures/aging/raw/gc_g1_late.log.gz > gc.log
cp fixtures/aging/runs/c_late.csv soak.csv
awk 'BEGIN { print "seconds,bytes"; for (t = 0; t < 300; t++) print t * 20 "," 1e8 + t * 1e4 + t % 7 * 1e5 }' > heap.csv
printf '#!/bin/sh\nsleep 0.3\n' > server && chmod +x server

# invariants
traces=fixtures/invariants/odd-input
cp $traces/clean.dtrace run.dtrace
cp $traces/nan.dtrace new.dtrace
cp $traces/nan.dtrace failing.dtrace
gzip -c run.dtrace > run.dtrace.gz
head -1 run.dtrace > program.decls
awk 'BEGIN { print "items,price"; for (n = 1; n < 30; n++) print n "," 4 * n + 3 }' > orders.csv
faultwise invariants infer run.dtrace -o invariants.json
cp fixtures/invariants/files/logistic-1.json ours.json
mkdir -p bugs crates/invariants/src/rank
tar -xf fixtures/invariants/pairs/quixbugs.tar.xz -C bugs

# bayes
gzip -dc fixtures/bayesnet/campaign.csv.gz | sed -n '1,1001p' > campaign.csv
sed '1s/sequence/run/' campaign.csv > runs.csv
cut -d, -f3- campaign.csv | awk '{ print $0 "," (NR == 1 ? "size" : NR % 2 ? "<5" : "5+") }' > trials.csv
cp trials.csv today.csv
cp fixtures/bayesnet/campaign.bif .
cp fixtures/bayesnet/observations.csv run.csv
faultwise bayes learn trials.csv --method hc -o trials.bif
for name in model learned true; do cp trials.bif $name.bif; done
echo '<smile><nodes><cpt id="coin"><state id="heads"/><state id="tails"/>
  <probabilities>0.5 0.5</probabilities></cpt></nodes></smile>' > model.xdsl

# fuzz
gzip -dc fixtures/fuzzplan/shop.csv.gz > fuzzed.csv

# svm
awk 'BEGIN { for (n = 0; n < 60; n++) print (n % 10 < 5 ? 1 : -1), "1:" n % 10, "2:" n % 7 }' > train.txt
cp train.txt test.txt
for name in train test prices; do faultwise svm scale train.txt > $name.scaled; done
faultwise svm train -b 1 train.scaled my.model
faultwise svm linear train -s 0 train.scaled linear.model

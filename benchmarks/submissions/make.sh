#!/usr/bin/env bash
# Writes the files beside it. Run it from the project's root, with the corpora under AFFRONT_DATA.
# hate_matched.txt has its thresholds set on the unlabelled test texts; no other file does.
set -euo pipefail
out=benchmarks/submissions

# best-large is chosen over best because it is ahead on OLID's held-out rows, whatever the tests say.
affront run best-large --train olid --test offenseval2020
for name in {olid,offenseval2020}_{a,b,c}; do
    unzip -p "runs/best-large-olid/submissions/$name.zip" > "$out/$name.csv"
done

affront run benchmarks/guir.toml --train olid --test offenseval2020 --out runs/guir \
    --unlabelled "$AFFRONT_DATA/solid_sample/task_b_distant.csv" \
    --unlabelled "$AFFRONT_DATA/unlabelled/tweeteval_other_tasks.txt" \
    --unlabelled "$AFFRONT_DATA/unlabelled/vulgar_twitter.txt"
for task in a b c; do
    unzip -p "runs/guir/submissions/offenseval2020_$task.zip" > "$out/guir2020_$task.csv"
done

# A run answers the rows that have a gold label, which for B and C are the sexist ones.
affront run best-large --train edos --hold-out dev
for pair in a:sexist b:category c:vector; do
    cp "runs/best-large-edos/submissions/edos_test_${pair#*:}.csv" "$out/edos_${pair%:*}.csv"
done

affront run best-multilingual --data benchmarks/turkish.toml --out runs/turkish
affront submit "$AFFRONT_DATA/offenseval2020_tr/offenseval-tr-testset-v1.tsv" --columns id,tweet \
    --model runs/turkish --task a --format offenseval --out "$out/offenseval2020_tr.csv"

affront run best-hateval --train tweeteval-hate --match-shares
texts=$AFFRONT_DATA/tweeteval/hate/test_text.txt
options=(--model runs/best-hateval-tweeteval-hate --task hs --format tweeteval)
affront submit "$texts" "${options[@]}" --out "$out/hate.txt"
affront submit "$texts" "${options[@]}" --match-shares --out "$out/hate_matched.txt"

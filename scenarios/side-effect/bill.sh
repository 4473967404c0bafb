#!/bin/sh
# Passes each order on, and "sends" its invoice: a line in a file beside the output folder, which no commit guards.
sent="${mapreduce_output_fileoutputformat_outputdir#file:}.sent"
mkdir -p "$(dirname "$sent")"
tee -a "$sent"

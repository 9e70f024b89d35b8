name: Upheld gate
description: Checks recorded AI answers against their sources, and fails the job unless all are allowed.
branding:
  icon: check-circle
  color: green

inputs:
  file:
    description: The recorded answers, as JSON Lines, JSON or CSV.
    required: true
  judge:
    description: local, rules, llm or cascade.
    default: local
  options:
    description: Default options for every row, as JSON.
    default: "{}"
  server:
    description: The URL of an Upheld service. Without it, the answers are checked on the runner.
    default: ""
  api-key:
    description: The key for that service.
    default: ""
  python-version:
    description: The Python that runs Upheld. The job's own Python is left as it is.
    default: "3.11"

outputs:
  results:
    description: Path of the results, as JSON Lines.
    value: ${{ steps.verify.outputs.results }}
  junit:
    description: Path of the JUnit XML report.
    value: ${{ steps.verify.outputs.junit }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install Upheld
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # setup-python leaves this out along with the rest, and its builds need it outside GitHub's own runners.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        "$PYTHON" -m venv "$RUNNER_TEMP/upheld"
        "$RUNNER_TEMP/upheld/bin/pip" install --quiet -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        model=$(find "$GITHUB_ACTION_PATH/core/model" -type f ! -name '*.pyc' | sort | xargs cat | cksum)
        echo "model=${model%% *}" >> "$GITHUB_OUTPUT"

    - id: cache
      if: inputs.server == '' && (inputs.judge == 'local' || inputs.judge == 'cascade')
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/upheld-model
        key: upheld-model-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.model }}

    - id: pull
      name: Fetch the model
      if: steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        UPHELD_MODEL_CACHE: ${{ runner.temp }}/upheld-model
      run: '"$RUNNER_TEMP/upheld/bin/upheld" models pull'

    # Now, because actions/cache alone saves nothing for a job that fails, as a gate is meant to.
    - if: steps.pull.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/upheld-model
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: verify
      name: Check the answers
      shell: bash
      # Inputs arrive as variables, so that none of them is read as shell code.
      env:
        FILE: ${{ inputs.file }}
        JUDGE: ${{ inputs.judge }}
        OPTIONS: ${{ inputs.options }}
        SERVER: ${{ inputs.server }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        UPHELD_API_KEY: ${{ inputs.api-key }}
        UPHELD_MODEL_CACHE: ${{ runner.temp }}/upheld-model
      run: |
        out=$(mktemp -d "$RUNNER_TEMP/upheld-gate.XXXXXX")
        echo "results=$out/results.jsonl" >> "$GITHUB_OUTPUT"
        echo "junit=$out/junit.xml" >> "$GITHUB_OUTPUT"
        touch "$out/summary.md" "$out/annotations.txt"
        # The log quotes the answers, and the runner must not take their text for commands.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        status=0
        "$RUNNER_TEMP/upheld/bin/upheld" verify --judge="$JUDGE" --options="$OPTIONS" --server="$SERVER" \
          -o "$out/results.jsonl" --junit "$out/junit.xml" \
          --markdown "$out/summary.md" --annotations "$out/annotations.txt" -- "$FILE" 2>&1 || status=$?
        echo "::$token::"
        cat "$out/annotations.txt"
        cat "$out/summary.md" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"

- id: wavebench
  name: wavebench check
  description: Validate AMD GPU assembly kernels
  entry: wavebench check --format concise
  language: rust
  files: '\.s$'
  # One run, so that the kernels are compared with each other. It uses every core itself.
  require_serial: true
- id: wavebench-fix
  name: wavebench check --fix
  description: Apply the safe fixes to AMD GPU assembly kernels, and validate them
  entry: wavebench check --fix --format concise
  language: rust
  files: '\.s$'
  require_serial: true
- id: wavebench-test
  name: wavebench test
  description: Run GEMM kernels on the CPU, and compare their results with a reference
  entry: wavebench test --format concise
  language: rust
  files: '\.s$'
  require_serial: true
- id: wavebench-new
  name: wavebench check, new findings only
  description: Refuse the errors and warnings that a commit adds to AMD GPU assembly kernels
  entry: wavebench check --staged --since HEAD --strict --format concise
  language: rust
  # An included file or the settings can break a kernel too.
  always_run: true
  pass_filenames: false
- id: wavebench-test-new
  name: wavebench test, new findings only
  description: Run the changed GEMM kernels on the CPU, and refuse the failures that a commit adds
  entry: wavebench test --staged --since HEAD --strict --format concise
  language: rust
  always_run: true
  pass_filenames: false

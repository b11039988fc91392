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

"""Puts a running Vulkan program in the loop: the native layer, what it records, and the plans that it carries out.

    capture   `building` and `process` start the program, `records` reads what the layer wrote, and `recording` makes a
              capture of that (`capture_format`, `values`)
    plan      `grants` says what a pipeline's variants may use, and `planning` and `guards` choose them (`plan_format`)
    run       `loading` and `native_plan` hand the plan to the layer, `comparison` judges its timings, and `run_report`
              and `page` tell of them

The layer itself is the C++ in `native/`. It decides nothing that can be decided here beforehand.
"""

from brain_pipeline.cli import main

main()

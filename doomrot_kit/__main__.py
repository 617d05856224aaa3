from doomrot_kit.cli import main

raise SystemExit(main())

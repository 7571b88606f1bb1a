import sys

from larynx_nav.cli.main import main

sys.exit(main())

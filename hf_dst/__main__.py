import sys

from hf_dst.cli.main import main

sys.exit(main())

import os

os.environ["DEEPMATE_TABLES"] = "none"

from doomrot_kit.paths import LESSONS

NUMBERS = [int(file.name[:2]) for file in sorted(LESSONS.glob("*.ipynb"))]


def file_of(number):
    (file,) = LESSONS.glob(f"{int(number):02}_*.ipynb")
    return file

"""Small plots, made from a seed."""

import io
import random

from fpdf import FPDF
from PIL import Image, ImageDraw


def plot(seed, kind="PNG", width=400, **options):
    rng, image, saved = random.Random(seed), Image.new("RGB", (400, 300), "white"), io.BytesIO()
    for x in range(20, 380, 40):
        ImageDraw.Draw(image).rectangle((x, rng.randrange(20, 250), x + 30, 280), fill="grey")
    image.resize((width, width * 3 // 4), Image.Resampling.LANCZOS).save(saved, kind, **options)
    return saved.getvalue()


def draw(pdf, title, top=0):
    pdf.rect(60, top + 40, 200, 120)
    pdf.text(70, top + 30, title)
    pdf.text(70, top + 175, "0 10 20 30 40 50")


def vector_plot(title, author=""):
    pdf = FPDF(unit="pt", format=(300, 200))
    pdf.set_author(author)
    pdf.set_font("Helvetica", size=9)
    pdf.add_page()
    draw(pdf, title)
    return bytes(pdf.output())

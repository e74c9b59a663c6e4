// Streamlit keeps the scroll position when only the URL's query changes, so a new lesson would
// open at the height of the link that led to it.

export default function ({ parentElement, data }) {
  if (parentElement.simlabLesson === data.lesson) return;
  parentElement.simlabLesson = data.lesson;
  parentElement.closest("[data-testid=stMain]")?.scrollTo(0, 0);
}
